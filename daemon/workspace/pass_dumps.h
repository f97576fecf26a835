// The versions of one module that `--xla_dump_hlo_pass_re` leaves in a dump folder.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace hlod::workspace {

struct PassDump {
  std::filesystem::path path;
  std::string pass;  // The last one that ran: "algsimp". "(input)" and "(final)" for the two ends.
  std::string step;  // "0012", as in the file's name. Empty for the two ends.
};

// Of the folder's final module, in the order of compilation. Errors name the cause, not the folder.
absl::StatusOr<std::vector<PassDump>> PassDumpsIn(const std::filesystem::path& folder);

}  // namespace hlod::workspace
