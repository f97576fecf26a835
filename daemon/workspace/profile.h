// The GPU events of a JAX profiler trace.

#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace hlod::workspace {

// One kernel or copy that ran on a device.
struct ProfileEvent {
  std::string name;
  std::string module;   // The name of the HLO module that launched it.
  std::string op;       // An instruction's name, or `command_buffer_N`.
  int64_t program = 0;  // Tells compiled modules of one name apart. 0 when the trace lacks it.
  double start_us = 0;
  double duration_us = 0;
  int64_t blocks = 0;  // 0 when the event has no launch size.
  int64_t threads_per_block = 0;
  int64_t copied_bytes = 0;  // Of a copy that the trace gives a size.
};

struct Profile {
  std::vector<ProfileEvent> events;  // Of the first GPU, in order of their start.
  int devices = 0;
};

// Reads `*.trace.json.gz` or `*.trace.json`; for a folder, the newest of the nearest ones in it.
// Errors name the path and the cause.
absl::StatusOr<Profile> ReadProfile(const std::filesystem::path& path);

absl::StatusOr<Profile> ParseProfile(std::string_view json);

}  // namespace hlod::workspace
