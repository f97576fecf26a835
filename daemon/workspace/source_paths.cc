// Matches paths by their longest suffix.

#include "daemon/workspace/source_paths.h"

#include <algorithm>
#include <deque>
#include <system_error>
#include <utility>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "analysis/ir/origin.h"

namespace hlod::workspace {
namespace {

using std::filesystem::path;

// A workspace may be a whole home folder. Files past the limit are still found by a full suffix.
constexpr int kMaxListedEntries = 20'000;
// Dumps usually lie a few folders below the program that wrote them.
constexpr int kFoldersAboveDump = 4;
constexpr size_t kMaxSuffixParts = 16;

bool IsSourceFile(const path& candidate) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(candidate, ignored);
}

std::multimap<std::string, path> ListPythonFiles(const std::vector<path>& roots) {
  std::multimap<std::string, path> files;
  std::deque<path> folders(roots.begin(), roots.end());
  std::error_code error;
  for (int listed = 0; !folders.empty(); folders.pop_front()) {
    std::filesystem::directory_iterator entry(folders.front(), error);
    for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
      if (++listed > kMaxListedEntries) return files;
      const std::string name = entry->path().filename();
      std::error_code ignored;
      if (name.ends_with(".py")) {
        files.emplace(name, entry->path());
      } else if (!name.starts_with('.') && name != "node_modules" && !entry->is_symlink(ignored) &&
                 entry->is_directory(ignored)) {
        folders.push_back(entry->path());
      }
    }
  }
  return files;
}

std::optional<path> ThroughMapping(const std::string& written,
                                   std::span<const PathMapping> mappings) {
  for (const PathMapping& mapping : mappings) {
    const std::string from = absl::StrReplaceAll(mapping.from, {{"\\", "/"}});
    if (!written.starts_with(from)) continue;
    const path rest = written.substr(from.size());
    if (!from.ends_with('/') && !rest.empty() && !rest.has_root_directory()) continue;
    const path mapped = rest.empty() ? mapping.to : mapping.to / rest.relative_path();
    if (IsSourceFile(mapped)) return mapped.lexically_normal();
  }
  return std::nullopt;
}

// The last parts of a path, the file's name first.
std::vector<std::string> PartsFromEnd(const std::string& text) {
  std::vector<std::string> parts = absl::StrSplit(text, '/', absl::SkipEmpty());
  std::ranges::reverse(parts);
  parts.erase(std::ranges::find(parts, ".."), parts.end());
  parts.resize(std::min(parts.size(), kMaxSuffixParts));
  return parts;
}

void AddSuffixesUnder(const path& base, const std::vector<std::string>& parts,
                      std::vector<path>& candidates) {
  path suffix;
  for (const std::string& part : parts) {
    suffix = suffix.empty() ? path(part) : part / suffix;
    if (IsSourceFile(base / suffix)) candidates.push_back((base / suffix).lexically_normal());
  }
}

template <typename Parts>
ptrdiff_t CommonParts(const Parts& left, const Parts& right) {
  const auto end = std::mismatch(left.begin(), left.end(), right.begin(), right.end()).first;
  return std::distance(left.begin(), end);
}

}  // namespace

std::optional<path> SourcePaths::Find(const std::string& written,
                                      std::span<const PathMapping> mappings,
                                      const path& document) const {
  const std::string slashed = absl::StrReplaceAll(written, {{"\\", "/"}});
  if (auto mapped = ThroughMapping(slashed, mappings)) return mapped;
  if (slashed.starts_with('/') && IsSourceFile(slashed)) return path(slashed).lexically_normal();
  const std::vector<std::string> parts = PartsFromEnd(slashed);
  if (parts.empty()) return std::nullopt;

  std::vector<path> candidates = FilesNamed(parts.front());
  for (const path& root : roots_) AddSuffixesUnder(root, parts, candidates);
  path folder = document;
  for (int level = 0; level < kFoldersAboveDump && folder.has_relative_path(); ++level) {
    folder = folder.parent_path();
    AddSuffixesUnder(folder, parts, candidates);
  }
  std::ranges::sort(candidates);
  auto rank = [&](const path& candidate) {
    return std::pair(CommonParts(parts, PartsFromEnd(candidate)), CommonParts(candidate, document));
  };
  const auto best = std::ranges::max_element(candidates, {}, rank);
  // A library's `module.py` is not the user's file of that name.
  const int needed = IsInstalledSource(slashed) || parts.front() == "__init__.py" ? 2 : 1;
  if (best == candidates.end() || rank(*best).first < needed) return std::nullopt;
  return *best;
}

void SourcePaths::Forget() const {
  const std::lock_guard lock(mutex_);
  files_by_name_.reset();
}

std::vector<path> SourcePaths::FilesNamed(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  if (!files_by_name_) files_by_name_ = ListPythonFiles(roots_);
  std::vector<path> files;
  for (auto [file, end] = files_by_name_->equal_range(name); file != end; ++file) {
    if (IsSourceFile(file->second)) files.push_back(file->second);
  }
  return files;
}

}  // namespace hlod::workspace
