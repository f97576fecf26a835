// Why the kernels of a compiled CPU module are apart.

#pragma once

#include "analysis/diagnostics/cancellation.h"
#include "analysis/fusion/plan.h"
#include "analysis/ir/uses.h"

namespace hlod::fusion {

Plan ExplainCpuBoundaries(const Module& module, const Uses& uses, bool may_duplicate,
                          const Cancellation& cancellation);

}  // namespace hlod::fusion
