// Whether XLA:GPU lets a result be written over an operand that nothing reads afterwards.

#pragma once

#include "analysis/ir/uses.h"

namespace hlod::memory {

// `output` is the element of a tuple result, and otherwise 0.
bool CanTakeOver(const Module& module, const Uses& uses, const Instruction& user, int output,
                 InstructionId operand);

}  // namespace hlod::memory
