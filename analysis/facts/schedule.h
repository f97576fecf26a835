// Communication, and how a run's work overlaps with it.

#pragma once

#include <optional>
#include <vector>

#include "analysis/facts/module_facts.h"
#include "analysis/latency/collective_time.h"
#include "analysis/latency/schedule.h"
#include "analysis/latency/sol_estimator.h"

namespace hlod {

// The target's network, with the settings applied.
const latency::Network& NetworkOf(const ModuleFacts& facts);

// For a collective, its start, a `send` or a `recv`. Needs no pass over the module.
std::optional<latency::CollectiveTime> CollectiveTimeOf(const ModuleFacts& facts, InstructionId id);

// The simulated run, from the times of `TimingOf`.
const latency::Schedule& ScheduleOf(const ModuleFacts& facts);

struct TimelineEvent {
  enum class Lane : uint8_t { kCompute, kCommunication, kControl };

  InstructionId id;  // Its `Step` tells whether it is critical, and how much of it is exposed.
  Lane lane = Lane::kCompute;
  double start_us = 0;  // From the start of the run.
  double duration_us = 0;
};
// In the order of their starts. A loop or a call is one `kControl` event over all its trips, and
// what it runs is listed for its first execution only.
std::vector<TimelineEvent> TimelineOf(const ModuleFacts& facts);

// What XLA:GPU's scheduler believes of an instruction. Both are empty for other backends.
struct SchedulerBelief {
  std::optional<latency::SolCost> node;
  std::optional<latency::SolCost> longest_edge;  // Empty when it has no user.
};
SchedulerBelief SchedulerBeliefOf(const ModuleFacts& facts, InstructionId id);

}  // namespace hlod
