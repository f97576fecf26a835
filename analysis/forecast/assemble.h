// Builds the module that XLA would run, from the lowered module and the plan of its fusions.

#pragma once

#include "analysis/fusion/plan.h"
#include "analysis/ir/module_builder.h"
#include "analysis/ir/uses.h"

namespace hlod::forecast {

// Adds multi-output fusion and copies. A fusion's origin is the member that best stands for it.
// `donated` has the sorted numbers of the entry's parameters that may be overwritten.
ScratchModule Assemble(const Module& lowered, const Uses& uses, const fusion::Plan& plan,
                       std::vector<int64_t> donated);

}  // namespace hlod::forecast
