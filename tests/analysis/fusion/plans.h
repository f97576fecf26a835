// Runs the fusion engines on a few lines of HLO, and sums their plans up as text.

#pragma once

#include <string>
#include <string_view>

#include "analysis/fusion/plan.h"
#include "tests/support/hlo.h"

namespace hlod::test {

class Fused {
 public:
  // `body` is the entry's instructions. `callees` and a reducer named `sum` go before it.
  Fused(std::string_view target, Stage stage, const std::string& body,
        const std::string& callees = "", Options options = {});

  const Hlo& hlo() const { return hlo_; }
  const fusion::Plan& plan() const;
  // The members of each kernel: "a b | c d".
  std::string Kernels() const;
  const fusion::Edge& Edge(std::string_view producer, std::string_view consumer) const;
  // The rule's id, "fused" or "unexplained".
  std::string Outcome(std::string_view producer, std::string_view consumer) const;
  std::string Reason(std::string_view producer, std::string_view consumer) const;

 private:
  Hlo hlo_;
};

inline Fused OnCpu(const std::string& body, const std::string& callees = "") {
  return {"cpu", Stage::kPreFusion, body, callees};
}
inline Fused OnGpu(const std::string& body, const std::string& callees = "") {
  return {"h100-sxm", Stage::kPreFusion, body, callees};
}

// `line` for each of 1 to `count`, with `#` for the number and `@` for the one before.
std::string Repeated(int count, const std::string& line);

}  // namespace hlod::test
