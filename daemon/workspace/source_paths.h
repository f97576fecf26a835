// Finds, on this machine, the Python files that a dump from another machine names.

#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daemon/workspace/settings.h"

namespace hlod::workspace {

// Thread-safe. It lists the workspace's Python files once, when first it needs to.
class SourcePaths {
 public:
  // `roots` are the workspace's folders.
  explicit SourcePaths(std::vector<std::filesystem::path> roots = {}) : roots_(std::move(roots)) {}

  // By a mapping; else the path as it is; else the file that shares its longest suffix, in the
  // workspace or in the folders just above `document`. Of equals, the one nearest to `document`.
  std::optional<std::filesystem::path> Find(const std::string& written,
                                            std::span<const PathMapping> mappings,
                                            const std::filesystem::path& document) const;

  // Makes the next search list the workspace again.
  void Forget() const;

 private:
  std::vector<std::filesystem::path> FilesNamed(const std::string& name) const;

  std::vector<std::filesystem::path> roots_;
  mutable std::mutex mutex_;  // Guards `files_by_name_`.
  mutable std::optional<std::multimap<std::string, std::filesystem::path>> files_by_name_;
};

}  // namespace hlod::workspace
