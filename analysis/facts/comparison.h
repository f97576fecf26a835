// What a module costs in all, and what changed between two modules.

#pragma once

#include <optional>

#include "analysis/diff/kernel_diff.h"
#include "analysis/facts/module_facts.h"

namespace hlod {

// Of one run, trip counts included.
struct CostTotals {
  bool forecast = false;          // Whether the kernels are predicted.
  std::optional<double> time_us;  // Without a device, nothing below is known but the peak.
  double bytes = 0;               // That kernels read and write.
  double launches = 0;
  double copies = 0;  // The launches that are a `copy`, wrapped or not.
  double collectives = 0;
  double collective_us = 0;
  int unknown = 0;                   // Instructions of unknown cost, left out of all the above.
  std::optional<double> peak_bytes;  // Of scheduled text.
};

const CostTotals& CostTotalsOf(const ModuleFacts& facts);

struct Comparison {
  const ModuleFacts& before;
  const ModuleFacts& after;
  diff::KernelDiff kernels;
};

Comparison Compare(const ModuleFacts& before, const ModuleFacts& after);

}  // namespace hlod
