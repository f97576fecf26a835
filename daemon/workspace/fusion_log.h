// Reads the `priority_fusion_dump.txt` that XLA:GPU writes beside a module.

#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include <absl/status/statusor.h>

#include "analysis/fusion/log.h"

namespace hlod::workspace {

// Errors name the cause but not the path.
absl::StatusOr<std::shared_ptr<const fusion::FusionLog>> ParseFusionLog(const std::string& text);
absl::StatusOr<std::shared_ptr<const fusion::FusionLog>> LoadFusionLog(
    const std::filesystem::path& path);

}  // namespace hlod::workspace
