// Opens the paths of a command line, one or many, under the common flags.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "daemon/cli/command.h"

namespace hlod::cli {

// Says what is wrong with `--target` or `--gpus-per-node`. It has passed before a command runs.
absl::Status CheckCommonFlags();
// Puts those and `--stage` over what the settings say.
void ApplyCommonFlags(Options& options);

// What a command has to say about one file.
struct FileResult {
  std::string output;
  ExitStatus status = ExitStatus::kClean;
};

using FileJob = std::function<FileResult(const std::string& path, const absl::StatusOr<Input>&)>;

// Runs `job`, on every core, for each file and for each module of each folder. Hands the outputs to
// `emit` in the order of the arguments, says why a file could not be opened, and shows progress on
// a terminal. Returns the worst status.
ExitStatus ForEachInput(const std::vector<std::string>& paths, const FileJob& job,
                        const std::function<void(const std::string& output)>& emit);

// The worst status that diagnostics call for: `kInputHasErrors` from `threshold` upwards.
ExitStatus StatusOf(const Diagnostics& diagnostics, Severity threshold = Severity::kError);

// Of the parser, the verifier, and then the engines and the tile checks, in text order.
Diagnostics AllDiagnostics(const Snapshot& snapshot);

}  // namespace hlod::cli
