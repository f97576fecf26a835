// The meaning of each settings key, whichever of the file and the editor gave it.

#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "daemon/workspace/settings.h"

namespace hlod::workspace {

// Sets the dotted `key`, or leaves the settings alone and says what is wrong. Keys are a public
// interface: add, but never rename or remove.
std::optional<std::string> ApplySetting(const std::string& key, const nlohmann::json& value,
                                        const std::filesystem::path& folder, Settings& settings);

}  // namespace hlod::workspace
