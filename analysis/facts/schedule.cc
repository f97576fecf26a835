#include "analysis/facts/schedule.h"

#include <algorithm>

#include "analysis/facts/counts.h"
#include "analysis/facts/target.h"
#include "analysis/facts/timing.h"

namespace hlod {
namespace {

PerInstruction<latency::StepCost> StepCostsOf(const ModuleFacts& facts) {
  const Timing& timing = TimingOf(facts);
  const double gap_us = latency::LaunchGapUs(*TargetOf(facts).device);
  PerInstruction<latency::StepCost> costs(facts.module().instruction_count());
  for (const Instruction& instruction : facts.module().instructions()) {
    const InstructionId id = instruction.id();
    if (!timing[id].timed()) continue;
    const latency::KernelTime* kernel = timing.KernelOf(id);
    costs[id] = {.us = timing[id].us,
                 .launch_us = kernel != nullptr ? gap_us * kernel->launches : 0,
                 .communicates = timing[id].kind == CostKind::kCollective};
  }
  return costs;
}

// A type of its own, as the cache goes by type.
struct CachedNodeCost {
  std::optional<latency::SolCost> cost;
};

}  // namespace

const latency::Network& NetworkOf(const ModuleFacts& facts) {
  return facts.Memo<latency::Network>([&] {
    const NetworkSettings& settings = facts.options().network;
    latency::Network network = latency::Network::Of(*TargetOf(facts).device);
    // As in XLA, a value that is not positive is ignored.
    const auto apply = [](std::optional<double> setting, double& constant) {
      if (setting > 0) constant = *setting;
    };
    apply(settings.sol_launch_us, network.launch_us);
    apply(settings.sol_nic_gb_per_s, network.nic_gb_per_s);
    apply(settings.sol_chunk_prep_us, network.chunk_prep_us);
    apply(settings.sol_round_trip_us, network.round_trip_us);
    apply(settings.sol_chunk_bytes, network.chunk_bytes);
    if (settings.nic_gb_per_s > 0) network.real_nic_gb_per_s = settings.nic_gb_per_s;
    return network;
  });
}

std::optional<latency::CollectiveTime> CollectiveTimeOf(const ModuleFacts& facts,
                                                        InstructionId id) {
  const Module& module = facts.module();
  if (latency::CommunicationOf(module, module[id]) == nullptr) return std::nullopt;
  const Target& target = TargetOf(facts);
  if (!target.has_times) return std::nullopt;
  return latency::TimeCollective(module, module[id], NetworkOf(facts), *target.device);
}

const latency::Schedule& ScheduleOf(const ModuleFacts& facts) {
  return facts.Memo<latency::Schedule>([&] {
    return latency::SimulateSchedule(facts.module(), StepCostsOf(facts), ExecutionsOf(facts),
                                     facts.cancellation());
  });
}

std::vector<TimelineEvent> TimelineOf(const ModuleFacts& facts) {
  const latency::Schedule& schedule = ScheduleOf(facts);
  std::vector<TimelineEvent> events;
  for (const Instruction& instruction : facts.module().instructions()) {
    const double offset_us = schedule.computations[instruction.parent()].offset_us;
    const latency::Step& step = schedule[instruction.id()];
    if (offset_us < 0 || step.end_us <= step.start_us || HasTrait(instruction.opcode(), kDone)) {
      continue;
    }
    TimelineEvent::Lane lane = TimelineEvent::Lane::kCompute;
    if (step.communicates) lane = TimelineEvent::Lane::kCommunication;
    if (TimingOf(facts)[instruction.id()].kind == CostKind::kControl) {
      lane = TimelineEvent::Lane::kControl;
    }
    events.push_back(
        {instruction.id(), lane, offset_us + step.start_us, step.end_us - step.start_us});
  }
  std::ranges::sort(events, {},
                    [](const TimelineEvent& event) { return std::pair(event.start_us, event.id); });
  return events;
}

SchedulerBelief SchedulerBeliefOf(const ModuleFacts& facts, InstructionId id) {
  const Target& target = TargetOf(facts);
  const Module& module = facts.module();
  if (!target.has_times || !target.device->is_gpu() ||
      facts.uses().role(module[id].parent()) != ComputationRole::kExecuted) {
    return {};
  }
  const latency::SolEstimator estimator(module, NetworkOf(facts), *target.device);
  const auto node_cost = [&] { return CachedNodeCost{estimator.NodeCost(module[id])}; };
  SchedulerBelief belief;
  if (module[id].Is(Opcode::kFusion)) {
    const uint64_t key = CombineKeys(facts.keys().Of(id), target.device->fingerprint);
    belief.node = facts.cache().GetOrCompute<CachedNodeCost>(key, node_cost)->cost;
  } else {
    belief.node = node_cost().cost;
  }
  if (module[id].Is(Opcode::kUnknown)) return belief;
  for (const InstructionId user : facts.uses().users(id)) {
    const latency::SolCost edge = estimator.LatencyBetween(module[id], module[user]);
    if (!belief.longest_edge || edge.us > belief.longest_edge->us) belief.longest_edge = edge;
  }
  return belief;
}

}  // namespace hlod
