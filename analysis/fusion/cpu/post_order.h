// The order in which XLA walks a computation.

#pragma once

#include <vector>

#include "analysis/ir/uses.h"

namespace hlod::fusion::cpu {

// Depth first from each instruction without users: control predecessors, then operands from the
// left. Sets each instruction's entry of `positions`, which must be -1 before, to its place.
std::vector<InstructionId> PostOrder(const Module& module, const Uses& uses,
                                     const Computation& computation,
                                     PerInstruction<int>& positions);

}  // namespace hlod::fusion::cpu
