// The look-ups of a plan.

#include "analysis/fusion/plan.h"

#include <algorithm>
#include <utility>

namespace hlod::fusion {
namespace {

using IndexEntry = std::pair<InstructionId, uint32_t>;

std::span<const IndexEntry> EntriesOf(const std::vector<IndexEntry>& index, InstructionId id) {
  const auto first = std::lower_bound(index.begin(), index.end(), IndexEntry(id, 0));
  return {first, std::upper_bound(first, index.end(), IndexEntry(id, UINT32_MAX))};
}

}  // namespace

Plan::Plan(Backend backend, Basis basis, std::vector<Kernel> kernels, std::vector<Edge> edges)
    : backend_(backend), basis_(basis), kernels_(std::move(kernels)), edges_(std::move(edges)) {
  std::ranges::stable_sort(kernels_, {}, &Kernel::root);
  if (!std::ranges::is_sorted(edges_, {}, &Edge::consumer)) {
    std::ranges::stable_sort(edges_, {}, &Edge::consumer);
  }
  for (uint32_t position = 0; position < kernels_.size(); ++position) {
    for (const InstructionId member : kernels_[position].members) {
      kernels_by_member_.emplace_back(member, position);
    }
  }
  edges_by_producer_.reserve(edges_.size());
  for (uint32_t position = 0; position < edges_.size(); ++position) {
    edges_by_producer_.emplace_back(edges_[position].producer, position);
  }
  std::ranges::sort(kernels_by_member_);
  std::ranges::sort(edges_by_producer_);
}

Plan Plan::Abandoned(Backend backend, Basis basis) {
  Plan plan(backend, basis, {}, {});
  plan.abandoned_ = true;
  return plan;
}

const Kernel* Plan::KernelRootedAt(InstructionId id) const {
  const auto found = std::ranges::lower_bound(kernels_, id, {}, &Kernel::root);
  return found != kernels_.end() && found->root == id ? &*found : nullptr;
}

// A root comes after its members, so the kernel that `id` roots is the first that holds it.
std::vector<const Kernel*> Plan::KernelsOf(InstructionId id) const {
  std::vector<const Kernel*> found;
  for (const auto& [member, position] : EntriesOf(kernels_by_member_, id)) {
    found.push_back(&kernels_[position]);
  }
  return found;
}

std::span<const Edge> Plan::EdgesInto(InstructionId consumer) const {
  const auto first = std::ranges::lower_bound(edges_, consumer, {}, &Edge::consumer);
  return {first, std::ranges::upper_bound(edges_, consumer, {}, &Edge::consumer)};
}

std::vector<const Edge*> Plan::EdgesFrom(InstructionId producer) const {
  std::vector<const Edge*> found;
  for (const auto& [id, position] : EntriesOf(edges_by_producer_, producer)) {
    found.push_back(&edges_[position]);
  }
  return found;
}

}  // namespace hlod::fusion
