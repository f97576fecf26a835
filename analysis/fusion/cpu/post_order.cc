// A depth-first walk with a stack of its own, since operand chains have no limit.

#include "analysis/fusion/cpu/post_order.h"

#include <utility>

namespace hlod::fusion::cpu {

std::vector<InstructionId> PostOrder(const Module& module, const Uses& uses,
                                     const Computation& computation,
                                     PerInstruction<int>& positions) {
  std::vector<InstructionId> order;
  order.reserve(computation.instructions.size());
  std::vector<std::pair<InstructionId, size_t>> path;  // Each with the inputs that it has visited.
  for (const InstructionId sink : computation.instructions) {
    if (uses.users(sink).empty() && positions[sink] < 0) path.emplace_back(sink, 0);
    while (!path.empty()) {
      const Instruction& instruction = module[path.back().first];
      const std::span<const InstructionId> controls = instruction.control_predecessors();
      const size_t next = path.back().second++;
      if (next == controls.size() + instruction.operands().size()) {
        positions[instruction.id()] = static_cast<int>(order.size());
        order.push_back(instruction.id());
        path.pop_back();
        continue;
      }
      const InstructionId input = next < controls.size()
                                      ? controls[controls.size() - 1 - next]
                                      : instruction.operand(next - controls.size());
      if (positions[input] < 0) path.emplace_back(input, 0);
    }
  }
  return order;
}

}  // namespace hlod::fusion::cpu
