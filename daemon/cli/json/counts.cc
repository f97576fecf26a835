// The "counts" of `hlod analyze`, and each loop's trip count.

#include "analysis/facts/counts.h"

#include "daemon/cli/json/sections.h"

namespace hlod::cli {
namespace {

// Written without a fraction wherever an integer can hold it.
nlohmann::json WholeNumber(double value) {
  return value < 0x1p63 ? nlohmann::json(static_cast<int64_t>(value)) : nlohmann::json(value);
}

}  // namespace

void AddCounts(const ModuleFacts& facts, ModuleJson& json) {
  const Module& module = facts.module();
  const latency::Counts& total = CountsOf(facts).total;
  json.top["counts"] = {{"computations", module.computation_count()},
                        {"instructions", module.instruction_count()},
                        {"flops", total.flops},
                        {"transcendentals", total.transcendentals},
                        {"bytes_accessed", total.bytes},
                        {"uncounted", WholeNumber(total.uncounted)}};
  const latency::Executions& executions = ExecutionsOf(facts);
  for (const InstructionId id : json.listed) {
    nlohmann::json& row = *json.Row(id);
    const latency::Runs& runs = executions.Of(module[id]);
    row["executions"] = runs.known() ? WholeNumber(runs.count) : nullptr;
    if (const std::optional<int64_t> trips = executions.TripCount(id)) row["trip_count"] = *trips;
  }
}

}  // namespace hlod::cli
