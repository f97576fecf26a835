#include "analysis/alias/fusion_conflict.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "analysis/alias/in_place.h"
#include "analysis/ir/geometry.h"

namespace hlod::alias {
namespace {

// XLA counts a constant as elementwise.
bool IsPointwise(const Instruction& instruction) {
  return IsElementwise(instruction.opcode()) || instruction.Is(Opcode::kConstant);
}

bool IsPlain(const Instruction& instruction) {
  return IsPointwise(instruction) || instruction.Is(Opcode::kBitcast);
}

template <typename Predicate>
std::vector<int> MembersWhere(const KernelView& kernel, Predicate predicate) {
  std::vector<int> found;
  for (int node = kernel.input_count(); node < kernel.size(); ++node) {
    if (predicate(kernel[node])) found.push_back(node);
  }
  return found;
}

std::optional<int> InputNode(const KernelView& kernel, InstructionId id) {
  for (int node = 0; node < kernel.input_count(); ++node) {
    if (kernel[node].id() == id) return node;
  }
  return std::nullopt;
}

// Whether every member that depends on `input`, but for `exempt`, satisfies the predicate.
bool AllDownstream(const KernelView& kernel, std::optional<int> input, int exempt,
                   bool (*predicate)(const Instruction&)) {
  if (!input) return true;
  std::vector<bool> depends(kernel.size(), false);
  depends[*input] = true;
  for (int node = kernel.input_count(); node < kernel.size(); ++node) {
    depends[node] = std::ranges::any_of(kernel.operands(node), [&](int in) { return depends[in]; });
    if (depends[node] && node != exempt && !predicate(kernel[node])) return false;
  }
  return true;
}

std::optional<double> ConstantIndex(const Instruction& index) {
  return index.Is(Opcode::kConstant) ? index.ScalarValue() : std::nullopt;
}

bool StartsMatch(const KernelView& producer, int slice, const KernelView& consumer, int update) {
  const std::span<const int> written = consumer.operands(update).subspan(2);
  if (producer[slice].Is(Opcode::kSlice)) {
    return std::ranges::equal(
        SliceOf(producer[slice]), written, [&](const SliceRange& range, int start) {
          return range.stride == 1 &&
                 ConstantIndex(consumer[start]) == static_cast<double>(range.start);
        });
  }
  return std::ranges::equal(producer.operands(slice).subspan(1), written, [&](int read, int start) {
    // An index that has joined either kernel is a copy, and no longer the same instruction.
    const bool outside = producer.is_input(read) && consumer.is_input(start);
    if (outside && producer[read].id() == consumer[start].id()) return true;
    const std::optional<double> value = ConstantIndex(producer[read]);
    return value && value == ConstantIndex(consumer[start]);
  });
}

// For a producer that makes or reads the overwritten buffer.
InPlaceConflict ConflictOverBuffer(const KernelView& producer, const KernelView& consumer,
                                   std::optional<int> joint) {
  const std::vector<int> movers =
      MembersWhere(producer, [](const Instruction& member) { return !IsPlain(member); });
  if (movers.size() > 1) return InPlaceConflict::kComplexProducer;
  if (movers.empty()) {
    return AllDownstream(consumer, joint, consumer.roots().front(), IsPlain)
               ? InPlaceConflict::kNone
               : InPlaceConflict::kReadConflict;
  }
  const std::vector<int> updates = MembersWhere(
      consumer, [](const Instruction& member) { return member.Is(Opcode::kDynamicUpdateSlice); });
  if (updates.empty()) return InPlaceConflict::kNone;
  if (updates.size() > 1) return InPlaceConflict::kMultipleUpdates;

  const Instruction& slice = producer[movers.front()];
  const int update = updates.front();
  if (!slice.Is(Opcode::kSlice) && !slice.Is(Opcode::kDynamicSlice)) {
    return InPlaceConflict::kNonElementwise;
  }
  if (slice.shape() != consumer[consumer.operands(update)[1]].shape()) {
    return InPlaceConflict::kSliceShape;
  }
  if (!StartsMatch(producer, movers.front(), consumer, update)) return InPlaceConflict::kSliceIndex;
  return AllDownstream(consumer, joint, update, IsPointwise) ? InPlaceConflict::kNone
                                                             : InPlaceConflict::kSliceReordered;
}

}  // namespace

InPlaceConflict FindInPlaceConflict(const KernelView& producer, InstructionId producer_value,
                                    const KernelView& consumer, bool consumer_is_fusion) {
  for (const InPlaceRoot& root : InPlaceRootsOf(consumer)) {
    // A fusion takes each value once, however many members read it.
    if (!consumer_is_fusion &&
        std::ranges::count(consumer.operands(root.updater), root.input) > 1) {
      return InPlaceConflict::kOperandRepeated;
    }
    const InstructionId buffer = consumer[root.input].id();
    if (buffer == producer_value || InputNode(producer, buffer)) {
      return ConflictOverBuffer(producer, consumer, InputNode(consumer, producer_value));
    }
  }
  return InPlaceConflict::kNone;
}

}  // namespace hlod::alias
