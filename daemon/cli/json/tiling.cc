// The "tiling" of each Triton fusion in `hlod analyze`.

#include <algorithm>

#include "analysis/facts/tiles.h"
#include "daemon/cli/json/sections.h"

namespace hlod::cli {
namespace {

nlohmann::json TileConfigJson(const tiling::TileConfig& config, int real_output) {
  nlohmann::json json = {{"num_warps", config.num_warps}, {"num_stages", config.num_stages}};
  if (real_output < std::ssize(config.tiling.outputs)) {
    json["sizes"] = config.tiling.outputs[real_output];
  }
  for (const Dims& sizes : config.tiling.contracted) {
    for (int64_t size : sizes) json["k"].push_back(size);
  }
  return json;
}

nlohmann::json TilingJson(const ModuleFacts& facts, InstructionId id,
                          const tiling::TileReport& report) {
  nlohmann::json json = nlohmann::json::object();
  if (report.config.spelling != tiling::ConfigSpelling::kAbsent) {
    json = TileConfigJson(report.config, report.real_output);
  }
  json["valid"] = report.valid();
  json["complete"] = report.complete;
  json["violations"] = json["notes"] = nlohmann::json::array();
  for (const tiling::Violation& violation : report.violations) {
    nlohmann::json& list = json[tiling::Invalidates(violation.rule) ? "violations" : "notes"];
    const nlohmann::json rule = IdOf(violation.rule);
    if (std::find(list.begin(), list.end(), rule) == list.end()) list.push_back(rule);
  }
  if (report.tiled) {
    json["blocks"] = report.tiled->blocks;
    json["shared_bytes"] = report.shared_bytes;
  }
  if (report.valid()) return json;
  const auto ranking = TileRankingOf(facts, id);
  if (!ranking->tiles.empty()) {
    json["suggestion"] = TileConfigJson(ranking->tiles.front().config, report.real_output);
  }
  return json;
}

}  // namespace

void AddTiling(const ModuleFacts& facts, ModuleJson& json) {
  for (const InstructionId id : json.listed) {
    const auto report = TileReportOf(facts, id);
    if (!report) continue;
    const bool awaits_autotuning =
        report->config.spelling == tiling::ConfigSpelling::kAbsent && report->valid();
    if (!awaits_autotuning) (*json.Row(id))["tiling"] = TilingJson(facts, id, *report);
  }
}

}  // namespace hlod::cli
