// Sections that have no engine yet add nothing.

#include "daemon/cli/json/sections.h"

namespace hlod::cli {

[[gnu::weak]] void AddTimes(const ModuleFacts&, ModuleJson&) {}
[[gnu::weak]] void AddSchedule(const ModuleFacts&, ModuleJson&) {}
[[gnu::weak]] void AddFusion(const ModuleFacts&, ModuleJson&) {}

}  // namespace hlod::cli
