#include "analysis/memory/take_over.h"

#include <algorithm>
#include <vector>

#include "analysis/alias/in_place.h"
#include "analysis/emitter/emitter.h"

namespace hlod::memory {
namespace {

// Only the choice between a reduction and a loop matters here, and it seldom turns on the warp.
constexpr int kNominalWarp = 32;

// A kernel may overwrite an input if each thread reads only the elements that it then writes.
class OverwriteCheck {
 public:
  OverwriteCheck(const KernelView& kernel, int output)
      : kernel_(kernel), root_(kernel.roots()[output]), writer_(UnderBitcast(root_)) {}

  bool Allows(const Instruction& fusion, InstructionId operand) {
    std::vector<bool> reached(kernel_.size(), false);
    const int inputs = std::min<int>(kernel_.input_count(), std::ssize(fusion.operands()));
    for (int input = 0; input < inputs; ++input) reached[input] = fusion.operand(input) == operand;
    for (int node = kernel_.input_count(); node < kernel_.size(); ++node) {
      const std::span<const int> operands = kernel_.operands(node);
      for (size_t position = 0; position < operands.size(); ++position) {
        if (!reached[operands[position]] || IsHeroReduction(operands[position])) continue;
        if (!ReadsInStep(node, position)) return false;
        reached[node] = true;
      }
    }
    return reached[root_] && OtherOutputsAgree(reached);
  }

 private:
  int UnderBitcast(int node) const {
    const bool is_bitcast = !kernel_.is_input(node) && kernel_[node].Is(Opcode::kBitcast);
    return is_bitcast ? kernel_.operands(node)[0] : node;
  }

  const emitter::EmitterChoice& Choice() {
    if (!choice_) choice_ = emitter::ChooseEmitter(kernel_, kNominalWarp);
    return *choice_;
  }

  // The reduction emitter finishes reading for its hero before it writes anything.
  bool IsHeroReduction(int node) {
    return !kernel_.is_input(node) && kernel_[node].Is(Opcode::kReduce) &&
           Choice().emitter == emitter::Emitter::kReduction && Choice().hero == node;
  }

  bool ReadsInStep(int node, size_t position) {
    const std::span<const int> operands = kernel_.operands(node);
    const bool read_once = std::ranges::count(operands, operands[position]) == 1;
    switch (kernel_[node].opcode()) {
      case Opcode::kCopy:
        return false;
      case Opcode::kBitcast:
      case Opcode::kTuple:
        return true;
      case Opcode::kDynamicUpdateSlice:
        return position == 0 || (position == 1 && node == writer_);
      case Opcode::kDynamicSlice:
        return kernel_[writer_].Is(Opcode::kDynamicUpdateSlice) && position == 0 &&
               kernel_.operands(writer_)[0] == operands[0] &&
               alias::ReadsUpdatedWindow(kernel_, node, writer_);
      case Opcode::kScatter:
        return node == writer_ && read_once && position < operands.size() / 2;
      case Opcode::kSort:
        return node == writer_ && read_once;
      default:
        return IsElementwise(kernel_[node].opcode()) || IsHeroReduction(node);
    }
  }

  // Other outputs that read the operand must go through it in the same order.
  bool OtherOutputsAgree(const std::vector<bool>& reached) {
    const std::span<const int> roots = kernel_.roots();
    if (std::ranges::none_of(roots, [&](int root) { return root != root_ && reached[root]; })) {
      return true;
    }
    for (size_t output = 0; output < roots.size(); ++output) {
      if (reached[roots[output]] && kernel_[Choice().heroes[output]].Is(Opcode::kTranspose)) {
        return false;
      }
    }
    return IsElementwise(kernel_[writer_].opcode());
  }

  const KernelView& kernel_;
  const int root_;
  const int writer_;
  std::optional<emitter::EmitterChoice> choice_;
};

bool FusionCanTakeOver(const Module& module, const Instruction& fusion, int output,
                       InstructionId operand) {
  const KernelView kernel = KernelView::Of(module, fusion.id());
  // A variadic sort is one root with several results, each in the place of its operand.
  if (fusion.shape().is_tuple() && kernel.roots().size() == 1 &&
      kernel[kernel.roots()[0]].Is(Opcode::kSort)) {
    const std::span<const int> sorted = kernel.operands(kernel.roots()[0]);
    if (output >= std::ssize(sorted) || !kernel.is_input(sorted[output]) ||
        fusion.operand(sorted[output]) != operand) {
      return false;
    }
    output = 0;
  }
  return output < std::ssize(kernel.roots()) &&
         OverwriteCheck(kernel, output).Allows(fusion, operand);
}

}  // namespace

bool CanTakeOver(const Module& module, const Uses& uses, const Instruction& user, int output,
                 InstructionId operand) {
  const Shape& from = module[operand].shape();
  const Shape* to = user.shape().is_tuple() ? user.shape().Find(ShapeIndex{output}) : &user.shape();
  if (to == nullptr || !from.is_array() || !to->is_array()) return false;
  if (from.element_count() != to->element_count() || BitWidth(from.type) != BitWidth(to->type)) {
    return false;
  }
  if (!std::ranges::binary_search(uses.users(operand), user.id())) return false;
  if (user.Is(Opcode::kFusion)) return FusionCanTakeOver(module, user, output, operand);
  if (from != *to) return false;
  switch (user.opcode()) {
    case Opcode::kCopy:
      return false;
    case Opcode::kSort:
      return uses.users(operand).size() == 1 && user.operand(output) == operand;
    case Opcode::kTriangularSolve:
      return user.operand(1) == operand;
    default:
      return IsElementwise(user.opcode());
  }
}

}  // namespace hlod::memory
