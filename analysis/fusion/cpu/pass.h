// XLA:CPU's instruction fusion: greedy, with no cost model, from each consumer to its producers.

#pragma once

#include "analysis/diagnostics/cancellation.h"
#include "analysis/fusion/plan.h"
#include "analysis/ir/uses.h"

namespace hlod::fusion {

// `may_duplicate` is false under `xla_cpu_use_multi_output_fusion`. `basis` only labels the plan.
Plan PredictCpuFusion(const Module& module, const Uses& uses, bool may_duplicate, Basis basis,
                      const Cancellation& cancellation);

}  // namespace hlod::fusion
