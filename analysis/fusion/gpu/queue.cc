// Orders producers by benefit, and prices again those that a fusion touches.

#include "analysis/fusion/gpu/queue.h"

#include <algorithm>
#include <optional>
#include <queue>
#include <tuple>
#include <vector>

namespace hlod::fusion::gpu {
namespace {

class FusionQueue {
 public:
  FusionQueue(Graph& graph, bool only_bitcasts)
      : graph_(graph), only_bitcasts_(only_bitcasts), states_(graph.size()) {
    for (State& state : states_) state.age = next_age_++;
  }

  void Run() {
    for (NodeId id = 0; id < graph_.size(); ++id) Reprice(id);
    while (!heap_.empty()) {
      const auto [priority, age, id] = heap_.top();
      heap_.pop();
      State& state = states_[id];
      // The heap keeps entries that have been superseded.
      if (state.priority != priority || state.age != age) continue;
      state.priority.reset();
      FuseIntoUsers(id);
      std::ranges::sort(touched_);
      touched_.erase(std::unique(touched_.begin(), touched_.end()), touched_.end());
      for (const NodeId touched : touched_) Reprice(touched);
      touched_.clear();
    }
  }

 private:
  static constexpr int64_t kFirst = INT64_MAX;

  struct State {
    std::optional<int64_t> priority;  // While it is queued.
    int age = 0;                      // Of two with one priority, the one made last goes first.
    // XLA updates a queued producer by difference, and then also takes out a user that was fused
    // onwards but lives on for a bitcast. This is the error, which lasts until a full pricing.
    int64_t drift = 0;
  };

  std::optional<int64_t> PriorityOf(NodeId id) {
    const Node& node = graph_[id];
    if (node.body == nullptr || node.uses.empty() || node.IsLone(Opcode::kConstant)) {
      return std::nullopt;
    }
    if (node.IsLone(Opcode::kBitcast)) return kFirst;
    if (only_bitcasts_) return std::nullopt;
    graph_.SettleUntilRefused(id);
    if (node.refused > 0 || node.accepted == 0) return std::nullopt;
    const int64_t priority = TicksOf(latency::kXlaLaunchUs) +
                             TicksOf(graph_.workshop().judge.TimeOf(*node.body).us) + node.gain +
                             states_[id].drift;
    return priority >= 0 ? std::optional(priority) : std::nullopt;
  }

  void Reprice(NodeId id) {
    State& state = states_[id];
    state.priority = PriorityOf(id);
    if (state.priority) {
      heap_.emplace(*state.priority, state.age, id);
    } else {
      state.drift = 0;
    }
  }

  void FuseIntoUsers(NodeId id) {
    const Node& producer = graph_[id];
    states_[id].drift = 0;
    // A bitcast goes into each user that takes it; any other producer has been accepted by all.
    const std::vector<LinkId> uses = producer.IsLone(Opcode::kBitcast)
                                         ? graph_.SettleAll(id)
                                         : std::vector(producer.uses.begin(), producer.uses.end());
    bool fused = false;
    for (const LinkId use : uses) {
      const NodeId consumer = graph_.link(use).consumer;
      if (graph_[consumer].IsLone(Opcode::kBitcast)) continue;
      if (!graph_[consumer].body->is_fusion) states_[consumer].age = next_age_++;
      graph_.Fuse(use);
      fused = true;
      states_[consumer].drift = 0;
      touched_.push_back(consumer);
      for (const LinkId operand : graph_[consumer].operands) {
        touched_.push_back(graph_.link(operand).producer);
      }
    }
    if (!fused) return;
    if (producer.uses.empty()) {
      graph_.Remove(id);
      return;
    }
    for (const LinkId operand : producer.operands) {
      const Link& link = graph_.link(operand);
      State& source = states_[link.producer];
      if (source.priority && link.state == Link::State::kAccepted) source.drift -= link.gain;
    }
  }

  Graph& graph_;
  const bool only_bitcasts_;
  std::vector<State> states_;
  int next_age_ = 0;
  std::priority_queue<std::tuple<int64_t, int, NodeId>> heap_;
  std::vector<NodeId> touched_;
};

}  // namespace

void FuseByPriority(Graph& graph) {
  FusionQueue(graph, false).Run();
}

void FuseBitcasts(Graph& graph) {
  FusionQueue(graph, true).Run();
}

}  // namespace hlod::fusion::gpu
