// The simulated run, each collective, and what XLA's scheduler believes.

#include "analysis/facts/schedule.h"

#include "analysis/facts/forecast.h"
#include "analysis/facts/timing.h"
#include "daemon/cli/json/sections.h"

namespace hlod::cli {
namespace {

nlohmann::json CollectiveJson(const latency::CollectiveTime& time, const latency::Step& step,
                              bool ordered) {
  const latency::Collective& collective = time.collective;
  nlohmann::json json = {{"sol_us", time.sol_us},
                         {"expected_us", time.expected_us},
                         {"basis", latency::NameOf(time.basis)},
                         {"bytes", collective.message_bytes},
                         {"group_size", collective.placement.group_size},
                         {"nodes", collective.placement.nodes}};
  if (ordered && step.communicates) {
    json["exposed_us"] = step.exposed_us;
    json["hidden_us"] = step.hidden_us();
  }
  return json;
}

nlohmann::json RunJson(const Module& module, const latency::Schedule& schedule) {
  const latency::Run& run = schedule.total;
  nlohmann::json json = {{"ordered", schedule.ordered},
                         {"lower_bound_us", run.lower_bound_us},
                         {"upper_bound_us", run.upper_bound_us},
                         {"communication_us", run.communication_us}};
  if (!schedule.ordered) return json;
  json["exposed_us"] = run.exposed_us;
  json["hidden_us"] = run.hidden_us();
  nlohmann::json& path = json["critical_path"] = nlohmann::json::array();
  for (const InstructionId id : schedule.critical_path) path.push_back(module[id].name());
  return json;
}

}  // namespace

void AddSchedule(const ModuleFacts& facts, ModuleJson& json) {
  if (!TimingOf(facts).available) return;
  json.top["time_is_per_device"] = TimesArePerDevice(facts);
  const latency::Schedule& schedule = ScheduleOf(facts);
  if (schedule.total.wall_us > 0) {
    json.top["wall_us"] = schedule.total.wall_us;
    json.top["schedule"] = RunJson(facts.module(), schedule);
  }
  for (const InstructionId id : json.listed) {
    nlohmann::json& row = *json.Row(id);
    if (const auto time = CollectiveTimeOf(facts, id)) {
      row["collective"] = CollectiveJson(*time, schedule[id], schedule.ordered);
    }
    const SchedulerBelief belief = SchedulerBeliefOf(facts, id);
    if (belief.node) row["sol_node_us"] = belief.node->us;
    if (belief.longest_edge) row["sol_latency_us"] = belief.longest_edge->us;
    if (belief.node.value_or(latency::SolCost()).substituted ||
        belief.longest_edge.value_or(latency::SolCost()).substituted) {
      row["sol_substituted"] = true;
    }
  }
}

}  // namespace hlod::cli
