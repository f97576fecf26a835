// XLA:GPU's own record of priority fusion, the `priority_fusion_dump`, reduced to its last
// verdicts.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/fusion/plan.h"

namespace hlod::fusion {

// Give it the dump's records in their order.
struct FusionLog {
  void RecordFusion(const std::string& fusion, const std::string& producer,
                    const std::string& consumer);
  void RecordIneligible(const std::string& producer, std::string_view reason);
  void RecordPrice(const std::string& producer, double fused_us, double unfused_us);

  // For the kernel whose root had this name before fusion. Nothing if it was fused, or if the
  // reason is not one that hlod knows.
  std::optional<Refusal> VerdictOn(std::string_view name) const;
  // The same by the name that the root has in the compiled module, if that can be traced back.
  std::optional<Refusal> VerdictOnClone(std::string_view name) const;

 private:
  struct Entry {
    std::optional<Refusal> verdict;
    std::optional<double> priority;  // While it is queued.
  };

  std::string RootOf(const std::string& name) const;

  std::map<std::string, std::string, std::less<>> roots_;  // Of the fusions that the pass made.
  std::map<std::string, Entry, std::less<>> entries_;      // By root.
};

// The plan with XLA's recorded reasons in place of hlod's, and marked where the two agree.
Plan WithRecordedReasons(const Module& module, const Plan& plan, const FusionLog& log);

}  // namespace hlod::fusion
