// The "reduction" of each reduce in `hlod analyze`.

#include "analysis/facts/reductions.h"

#include "daemon/cli/json/sections.h"

namespace hlod::cli {
namespace {

nlohmann::json ReductionJson(const ReductionFact& fact) {
  const reduction::Reduction& found = fact.reduction;
  nlohmann::json json = {{"kind", reduction::NameOf(found.kind)}};
  if (found.dedicated()) {
    json["dims"] = found.dims;
    json["race_free"] = found.race_free;
    json["tiling"] = found.tiling;
  } else {
    json["loop_reason"] = reduction::NameOf(found.loop_reason);
  }
  if (!fact.emitter.empty()) json["emitter"] = fact.emitter;
  if (fact.launch) json["launch"] = {fact.launch->blocks, fact.launch->threads};
  if (!fact.stages.empty()) json["stages"] = fact.stages.size();
  return json;
}

}  // namespace

void AddReductions(const ModuleFacts& facts, ModuleJson& json) {
  for (const InstructionId id : json.listed) {
    if (const std::optional<ReductionFact> fact = ReductionOf(facts, id)) {
      (*json.Row(id))["reduction"] = ReductionJson(*fact);
    }
  }
}

}  // namespace hlod::cli
