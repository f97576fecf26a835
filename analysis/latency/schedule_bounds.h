// What a computation takes at best and at worst, in whatever order its instructions run.

#pragma once

#include <absl/container/inlined_vector.h>

#include "analysis/latency/schedule.h"

namespace hlod::latency {

struct CalleeRuns {
  ComputationId callee;
  double times = 1;
};
using CalleeList = absl::InlinedVector<CalleeRuns, 2>;

// What a loop, a call, a conditional or an asynchronous computation runs, and how often. `runs`
// tells a conditional's slowest branch.
CalleeList CalleesRunBy(const Module& module, const Instruction& instruction,
                        const Executions& executions, const PerComputation<Run>& runs);

// Fills in the bounds of every computation that `schedule` has simulated.
void BoundSchedule(const Module& module, const PerInstruction<StepCost>& costs,
                   const Executions& executions, Schedule& schedule);

}  // namespace hlod::latency
