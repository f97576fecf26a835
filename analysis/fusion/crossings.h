// The kernels of a module that is already fused, and the values that go from one to another.

#pragma once

#include <vector>

#include "analysis/fusion/plan.h"
#include "analysis/ir/uses.h"

namespace hlod::fusion {

struct Crossing {
  Edge edge;            // Not fused, and as yet with no refusal.
  InstructionId value;  // The consumer's operand: the producer, or a bitcast or element of it.
};

// In the order of their consumers. Values that come from a parameter are left out.
std::vector<Crossing> CrossingsOf(const Module& module, const Uses& uses);

// Each fusion outside any other, as a kernel whose one member is itself.
std::vector<Kernel> WrittenKernelsOf(const Module& module, const Uses& uses);

// The one op of a fusion that only wraps it, as XLA does after fusing; otherwise `instruction`.
const Instruction& Unwrapped(const Module& module, const Instruction& instruction);

}  // namespace hlod::fusion
