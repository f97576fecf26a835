// The "memory" of `hlod analyze`.

#include "analysis/facts/memory.h"

#include "daemon/cli/json/sections.h"

namespace hlod::cli {

void AddMemory(const ModuleFacts& facts, ModuleJson& json) {
  const memory::MemorySummary& summary = MemoryOf(facts).summary;
  nlohmann::json& section = json.top["memory"];
  section = {{"argument", summary.argument}, {"output", summary.output}, {"alias", summary.alias}};
  if (!summary.temp) return;
  section["temp"] = *summary.temp;
  section["constant"] = summary.constant;
  section["peak"] = summary.peak();
}

}  // namespace hlod::cli
