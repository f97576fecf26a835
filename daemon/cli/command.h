// The frame that every subcommand stands in. A subcommand is one file:
//
//   llvm::cl::SubCommand cost_command("cost", "Show where the time goes");
//   llvm::cl::opt<int> cost_top("top", llvm::cl::sub(cost_command), llvm::cl::cat(Flags()));
//   ExitStatus RunCost() { ... }
//   const Command kCost(cost_command, RunCost);

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <llvm/Support/CommandLine.h>

#include "analysis/snapshot.h"
#include "daemon/workspace/settings.h"

namespace hlod::cli {

enum class ExitStatus : uint8_t { kClean = 0, kInputHasErrors = 1, kFailed = 2 };

// Registers a subcommand when constructed.
class Command {
 public:
  Command(llvm::cl::SubCommand& name, ExitStatus (*run)());
};

// The category of hlod's own flags; `--help` hides all others.
llvm::cl::OptionCategory& Flags();

// Parses the command line and runs its subcommand.
int Main(int argc, char** argv);

// Prints "hlod: <message>" on standard error, safely, and returns `kFailed`.
ExitStatus Fail(std::string_view message);

// Writes to standard output. Text from a dump must have been through `Printable`.
void Print(std::string_view text);

// Whether standard output is a terminal and `NO_COLOR` is not set.
bool UseColor();

struct Input {
  std::string path;  // Of the file itself, when a folder was named.
  workspace::Settings settings;
  std::shared_ptr<const Snapshot> snapshot;
};

// Opens a file, "-", or the final module of a dump folder, under the common flags (`--target`,
// `--stage`, `--gpus-per-node`) and `.hlod.toml`, and runs `use` on it. Prints why when it cannot
// be read or holds no module, and prints its errors on standard error. Returns the worst status.
ExitStatus WithInput(const std::string& path, const std::function<ExitStatus(const Input&)>& use);

}  // namespace hlod::cli
