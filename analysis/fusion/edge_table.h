// The edges of a module while a pass decides them.

#pragma once

#include <optional>
#include <vector>

#include "analysis/fusion/plan.h"
#include "analysis/ir/uses.h"

namespace hlod::fusion {

// Whether the instruction stands at boundaries that are no missed fusion; see `Edge::expected`.
bool IsExpectedBoundary(const Instruction& instruction);

// An edge that is not fused, through which `value` goes.
Edge SeparateEdge(const Module& module, InstructionId producer, InstructionId consumer,
                  const Shape& value);

// For choosing among the refusals of one edge: a rule of its own says more than one passed on.
int Informativeness(const std::optional<Refusal>& refusal);

// Every edge of the computations that the pass works on. Each counts as fused until it is
// separated.
class EdgeTable {
 public:
  EdgeTable(const Module& module, const Uses& uses);

  // Some copy of `consumer` reads `producer` from memory. Parameters are ignored. Where copies are
  // refused for different reasons, the last of the most informative stays.
  void Separate(InstructionId producer, InstructionId consumer,
                const std::optional<Refusal>& refusal);

  std::vector<Edge> Take() && { return std::move(edges_); }

 private:
  const Module& module_;
  std::vector<Edge> edges_;       // By consumer, and then by producer.
  std::vector<uint32_t> starts_;  // Of each consumer's edges.
};

}  // namespace hlod::fusion
