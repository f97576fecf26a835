// XLA:CPU's do-not-duplicate set: producers that read more than they write, and that must be stored
// because some path from them to one of their users cannot be fused.

#pragma once

#include <functional>
#include <optional>
#include <span>

#include <absl/container/flat_hash_map.h>

#include "analysis/fusion/common.h"

namespace hlod::fusion::cpu {

struct OrderedComputation {
  const Module& module;
  const Uses& uses;
  std::span<const InstructionId> order;  // Post order.
  const PerInstruction<int>& positions;  // In `order`.
};

// The refusals of each operand position of a consumer, in the graph before any fusion.
using OperandRefusals = std::function<std::vector<std::optional<Refusal>>(const Instruction&)>;

// Each member has a `duplication-adds-traffic` refusal, whose cause is the edge that blocks.
absl::flat_hash_map<InstructionId, Refusal> FindStoredValues(const OrderedComputation& computation,
                                                             const OpaqueInstructions& opaque,
                                                             const OperandRefusals& refusals_of,
                                                             WorkBudget& budget);

}  // namespace hlod::fusion::cpu
