#include "daemon/workspace/dump_folder.h"

#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "daemon/workspace/fusion_log.h"
#include "daemon/workspace/target_file.h"

namespace hlod::workspace {
namespace {

constexpr std::string_view kTargetConfigSuffix = ".gpu_target_config.pbtxt";
constexpr std::string_view kFusionLogSuffix = ".priority_fusion_dump.txt";

// The files that describe a dump.
struct Neighbours {
  std::optional<std::filesystem::path> own_target_config;
  std::optional<std::filesystem::path> any_target_config;
  std::optional<std::filesystem::path> fusion_log;
};

// `[timestamp.]module_0006.`, which the files of one compilation share; empty for other names.
std::string CompilationPrefix(const std::string& name) {
  const size_t id = name.find("module_");
  const size_t dot = id == std::string::npos ? id : name.find('.', id);
  return dot == std::string::npos ? "" : name.substr(0, dot + 1);
}

Neighbours FindNeighbours(const std::filesystem::path& folder, const std::string& prefix) {
  Neighbours found;
  std::error_code error;
  std::filesystem::directory_iterator entry(folder.empty() ? "." : folder, error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    const std::filesystem::path& path = entry->path();
    const bool is_config = path.native().ends_with(kTargetConfigSuffix);
    std::error_code ignored;
    if ((!is_config && !path.native().ends_with(kFusionLogSuffix)) ||
        !entry->is_regular_file(ignored)) {
      continue;
    }
    const bool own = path.filename().native().starts_with(prefix);
    if (own) (is_config ? found.own_target_config : found.fusion_log) = path;
    if (is_config && (!found.any_target_config || path < *found.any_target_config)) {
      found.any_target_config = path;
    }
  }
  return found;
}

}  // namespace

void DescribeDump(const std::filesystem::path& document, Options& options) {
  options.file_name = document.filename();
  const std::string prefix = CompilationPrefix(options.file_name);
  if (prefix.empty()) return;
  const Neighbours neighbours = FindNeighbours(document.parent_path(), prefix);
  // One process may compile for both backends into one folder.
  if (options.file_name.find("cpu_after_optimizations") != std::string::npos) return;
  for (const auto& source :
       {neighbours.own_target_config, neighbours.any_target_config, neighbours.fusion_log}) {
    if (!source || options.dump_target != nullptr) continue;
    options.dump_target = LoadTarget(source->string()).value_or(nullptr);
  }
  // The log's names can be traced in the pass's own input and in the final module only.
  const bool traceable = options.file_name.ends_with("before_priority-fusion.txt") ||
                         options.file_name.ends_with("after_optimizations.txt");
  if (neighbours.fusion_log && traceable) {
    options.fusion_log = LoadFusionLog(*neighbours.fusion_log).value_or(nullptr);
  }
}

}  // namespace hlod::workspace
