// Devices by name, and from the files that describe one.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "analysis/target/device.h"

namespace hlod::workspace {

// A known id; or the path of an XLA target config, a `priority_fusion_dump` or a file written by
// `hlod-calibrate`. Errors name the cause, and list the ids when it is neither id nor file.
absl::StatusOr<std::shared_ptr<const target::Device>> LoadTarget(const std::string& name_or_path);

// The same, from the content of such a file.
absl::StatusOr<std::shared_ptr<const target::Device>> ParseTarget(std::string_view text);

}  // namespace hlod::workspace
