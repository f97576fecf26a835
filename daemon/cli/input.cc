#include "daemon/cli/input.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <future>
#include <iterator>
#include <mutex>
#include <utility>

#include <absl/strings/str_format.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/Parallel.h>
#include <unistd.h>

#include "analysis/facts/fusion.h"
#include "daemon/cli/diagnostic_text.h"
#include "daemon/workspace/dump_folder.h"
#include "daemon/workspace/inputs.h"
#include "daemon/workspace/target_file.h"

namespace hlod::cli {
namespace {

llvm::cl::opt<std::string> target_flag(
    "target", llvm::cl::value_desc("NAME|FILE"),
    llvm::cl::desc("The device: an id from 'hlod targets', an XLA target config or a calibration"),
    llvm::cl::sub(llvm::cl::SubCommand::getAll()), llvm::cl::cat(Flags()));
llvm::cl::opt<int> gpus_per_node_flag("gpus-per-node", llvm::cl::value_desc("N"),
                                      llvm::cl::desc("How many GPUs share a fast link"),
                                      llvm::cl::sub(llvm::cl::SubCommand::getAll()),
                                      llvm::cl::cat(Flags()));
llvm::cl::opt<Stage> stage_flag(
    "stage", llvm::cl::desc("How far the text has been compiled; detected by default"),
    llvm::cl::values(clEnumValN(Stage::kUnoptimized, "unoptimized", "As JAX lowers it"),
                     clEnumValN(Stage::kPreFusion, "pre-fusion", "Just before the fusion pass"),
                     clEnumValN(Stage::kOptimized, "optimized", "After fusion")),
    llvm::cl::sub(llvm::cl::SubCommand::getAll()), llvm::cl::cat(Flags()));

const absl::StatusOr<std::shared_ptr<const target::Device>>& TargetFromFlag() {
  static const absl::StatusOr<std::shared_ptr<const target::Device>> kDevice =
      target_flag.empty() ? nullptr : workspace::LoadTarget(target_flag);
  return kDevice;
}

const Environment& SharedEnvironment() {
  static const Environment kEnvironment{
      .parallel_for = [](size_t count, const std::function<void(size_t)>& job) {
        llvm::parallelFor(0, count, job);
      }};
  return kEnvironment;
}

absl::StatusOr<Input> OpenInput(const std::string& path) {
  absl::StatusOr<std::string> text = workspace::ReadModuleText(path);
  if (!text.ok()) return text.status();
  absl::StatusOr<workspace::Settings> settings = workspace::SettingsFor(path == "-" ? "." : path);
  if (!settings.ok()) return settings.status();
  workspace::DescribeDump(path, settings->options);
  ApplyCommonFlags(settings->options);
  auto snapshot = Snapshot::Open(*std::move(text), settings->options, SharedEnvironment());
  return Input{path == "-" ? "<stdin>" : path, *std::move(settings), std::move(snapshot)};
}

ExitStatus FailOnFile(const std::string& path, const absl::Status& status) {
  return Fail(absl::StrFormat("%s: %s", path, status.message()));
}

// One file of a command line, from its name to what is said about it.
struct Task {
  std::string path;
  absl::Status failure;
  FileResult result;
  bool done = false;
};

std::vector<Task> ListTasks(const std::vector<std::string>& paths) {
  std::vector<Task> tasks;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (path == "-" || !std::filesystem::is_directory(path, ignored)) {
      tasks.push_back({path});
    } else if (const auto files = workspace::ModulesIn(path); files.ok()) {
      for (const std::filesystem::path& file : *files) tasks.push_back({file});
    } else {
      tasks.push_back({path, files.status()});
    }
  }
  return tasks;
}

// Freeing the analysis of a process's only file would just delay its exit.
void RunTask(Task& task, const FileJob& job, bool is_only_file) {
  try {
    const absl::StatusOr<Input> input = task.failure.ok() ? OpenInput(task.path) : task.failure;
    task.failure = input.status();
    task.result = job(task.path, input);
    if (is_only_file && input.ok()) llvm::BuryPointer(std::make_unique<Input>(*input));
  } catch (const std::exception& error) {
    task.failure = absl::InternalError(absl::StrFormat("internal error: %s", error.what()));
    task.result = job(task.path, task.failure);
  }
}

}  // namespace

absl::Status CheckCommonFlags() {
  if (gpus_per_node_flag.getNumOccurrences() > 0 && gpus_per_node_flag < 1) {
    return absl::InvalidArgumentError("--gpus-per-node must be at least 1");
  }
  const absl::Status& target = TargetFromFlag().status();
  return target.ok() ? target
                     : absl::InvalidArgumentError("--target: " + std::string(target.message()));
}

void ApplyCommonFlags(Options& options) {
  if (*TargetFromFlag() != nullptr) options.target = *TargetFromFlag();
  if (stage_flag.getNumOccurrences() > 0) options.stage = stage_flag;
  if (gpus_per_node_flag > 0) options.network.gpus_per_node = gpus_per_node_flag;
}

ExitStatus StatusOf(const Diagnostics& diagnostics, Severity threshold) {
  const auto fails = [&](const Diagnostic& one) { return one.severity <= threshold; };
  return std::ranges::any_of(diagnostics, fails) ? ExitStatus::kInputHasErrors : ExitStatus::kClean;
}

Diagnostics AllDiagnostics(const Snapshot& snapshot) {
  Diagnostics all = snapshot.diagnostics();
  // The findings start with the times and need the fusion plan only later.
  std::future<Diagnostics> tiles = std::async(std::launch::async, [&] {
    for (const auto& facts : snapshot.modules()) FusionOf(*facts);
    return snapshot.TileDiagnostics();
  });
  std::ranges::move(snapshot.EngineDiagnostics(), std::back_inserter(all));
  std::ranges::move(tiles.get(), std::back_inserter(all));
  std::ranges::stable_sort(all, {}, [](const Diagnostic& one) { return one.span.begin; });
  return all;
}

ExitStatus WithInput(const std::string& path, const std::function<ExitStatus(const Input&)>& use) {
  const absl::StatusOr<std::filesystem::path> file = workspace::FinalModuleOf(path);
  if (!file.ok()) return FailOnFile(path, file.status());
  const absl::StatusOr<Input> input = OpenInput(*file);
  if (!input.ok()) return FailOnFile(*file, input.status());
  Diagnostics errors = input->snapshot->diagnostics();
  std::erase_if(errors, [](const Diagnostic& one) { return one.severity != Severity::kError; });
  std::fputs(DiagnosticText(*input, errors, /*color=*/false).c_str(), stderr);
  if (input->snapshot->modules().empty()) return ExitStatus::kInputHasErrors;
  return std::max(StatusOf(errors), use(*input));
}

ExitStatus ForEachInput(const std::vector<std::string>& paths, const FileJob& job,
                        const std::function<void(const std::string& output)>& emit) {
  std::vector<Task> tasks = ListTasks(paths);
  const bool show_progress = tasks.size() >= 10 && isatty(STDERR_FILENO) != 0;
  std::mutex mutex;  // Guards the output, `done` of every task, and the three below.
  ExitStatus worst = ExitStatus::kClean;
  size_t emitted = 0;
  size_t finished = 0;
  const auto run = [&](size_t index) {
    RunTask(tasks[index], job, tasks.size() == 1);
    const std::lock_guard lock(mutex);
    tasks[index].done = true;
    if (show_progress) std::fputs("\r\x1B[K", stderr);
    for (; emitted < tasks.size() && tasks[emitted].done; ++emitted) {
      Task& task = tasks[emitted];
      if (!task.failure.ok()) task.result.status = FailOnFile(task.path, task.failure);
      emit(std::exchange(task.result.output, {}));
      worst = std::max(worst, task.result.status);
    }
    if (show_progress && ++finished < tasks.size()) {
      std::fflush(stdout);
      std::fprintf(stderr, "%zu of %zu files", finished, tasks.size());
    }
  };
  // Alone, a file gets the cores for its own chunks.
  if (tasks.size() == 1) {
    run(0);
    return worst;
  }
  std::atomic<size_t> next = 0;
  llvm::parallelFor(0, llvm::parallel::getThreadCount(), [&](size_t) {
    for (size_t index = next++; index < tasks.size(); index = next++) run(index);
  });
  return worst;
}

}  // namespace hlod::cli
