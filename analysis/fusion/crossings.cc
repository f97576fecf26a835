// Follows each operand back, through what moves no data, to the instruction that writes it.

#include "analysis/fusion/crossings.h"

#include <algorithm>
#include <tuple>

#include "analysis/fusion/common.h"
#include "analysis/fusion/edge_table.h"

namespace hlod::fusion {
namespace {

struct ValueSource {
  InstructionId writer;
  int output = 0;
};

}  // namespace

std::vector<Crossing> CrossingsOf(const Module& module, const Uses& uses) {
  std::vector<Crossing> crossings;
  PerInstruction<ValueSource> sources(module.instruction_count());
  for (const Instruction& consumer : module.instructions()) {
    if (!IsFusedWithin(uses, consumer.parent())) continue;
    ValueSource& own = sources[consumer.id()];
    own = {.writer = consumer.id()};
    const bool selects = consumer.Is(Opcode::kGetTupleElement);
    const bool forwards = selects || consumer.Is(Opcode::kBitcast);
    if (forwards) {
      own = sources[consumer.operand(0)];
      if (selects) own.output = static_cast<int>(consumer.tuple_index());
      if (module[consumer.parent()].root != consumer.id()) continue;
    }

    const auto first = static_cast<std::ptrdiff_t>(crossings.size());
    for (const InstructionId value : consumer.operands()) {
      const ValueSource& source = sources[value];
      if (module[source.writer].Is(Opcode::kParameter)) continue;
      Edge edge = SeparateEdge(module, source.writer, consumer.id(), module[value].shape());
      edge.output = selects ? own.output : source.output;
      edge.expected = edge.expected || forwards;
      crossings.push_back({.edge = edge, .value = value});
    }
    const auto key = [](const Crossing& crossing) {
      return std::tuple(crossing.edge.producer, crossing.edge.output);
    };
    std::ranges::stable_sort(crossings.begin() + first, crossings.end(), {}, key);
    const auto repeats = std::ranges::unique(crossings.begin() + first, crossings.end(), {}, key);
    crossings.erase(repeats.begin(), repeats.end());
  }
  return crossings;
}

std::vector<Kernel> WrittenKernelsOf(const Module& module, const Uses& uses) {
  std::vector<Kernel> kernels;
  for (const Instruction& fusion : module.instructions()) {
    if (fusion.Is(Opcode::kFusion) && IsFusedWithin(uses, fusion.parent())) {
      kernels.push_back(
          {.root = fusion.id(), .members = {fusion.id()}, .kind = fusion.fusion_kind()});
    }
  }
  return kernels;
}

const Instruction& Unwrapped(const Module& module, const Instruction& instruction) {
  if (!instruction.Is(Opcode::kFusion) || instruction.fusion_kind() == FusionKind::kCustom) {
    return instruction;
  }
  const Computation& body = module[instruction.callee()];
  return body.instructions.size() == body.parameters.size() + 1 ? module[body.root] : instruction;
}

}  // namespace hlod::fusion
