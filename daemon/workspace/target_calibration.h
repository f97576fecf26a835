// Reads the file that `hlod-calibrate` writes. `docs/targets.md` gives its format.

#pragma once

#include <memory>
#include <string_view>

#include <absl/status/statusor.h>

#include "analysis/target/device.h"

namespace hlod::workspace {

absl::StatusOr<std::shared_ptr<const target::Device>> ParseCalibration(std::string_view text);

}  // namespace hlod::workspace
