#include "daemon/features/rule_pages.h"

#include <filesystem>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include "daemon/features/card.h"
#include "protocol/uri.h"

namespace hlod::features {
namespace {

using ScopeNames = std::initializer_list<std::pair<Scope, const char*>>;

std::string NamesInScope(int scope, ScopeNames names) {
  std::vector<std::string> found;
  for (const auto& [bit, name] : names) {
    if ((scope & bit) != 0) found.emplace_back(name);
  }
  return found.size() == names.size() ? "any" : absl::StrJoin(found, ", ");
}

std::string WrapParagraphs(std::string_view text) {
  std::string wrapped;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    wrapped += WrapAt(line, 0) + "\n";
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return wrapped;
}

std::string PageUnder(std::string_view heading, const RuleInfo& rule) {
  const std::string stages = NamesInScope(rule.scope, {{kUnoptimizedStage, "unoptimized"},
                                                       {kPreFusionStage, "pre-fusion"},
                                                       {kOptimizedStage, "optimized"}});
  const std::string backends =
      NamesInScope(rule.scope, {{kOnCpu, "CPU"}, {kOnGpu, "GPU"}, {kOnTpu, "TPU"}});
  return absl::StrFormat("%s %s\n\n%s\n%s\nSeverity: %s. Stage: %s. Backend: %s.\n", heading,
                         rule.id, WrapParagraphs(rule.summary), WrapParagraphs(rule.page),
                         NameOf(rule.severity), stages, backends);
}

std::string WriteRulePage(Rule rule) {
  llvm::SmallString<128> cache;
  if (!llvm::sys::path::cache_directory(cache)) return "";
  const auto folder = std::filesystem::path(cache.c_str()) / "hlod" / HLOD_VERSION / "rules";
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure || !folder.is_absolute()) return "";
  const std::filesystem::path file = folder / absl::StrFormat("%s.md", IdOf(rule));
  // Through a temporary file, since another server may be writing it too.
  llvm::Error error = llvm::writeToOutput(file.string(), [&](llvm::raw_ostream& out) {
    out << RulePage(rule);
    return llvm::Error::success();
  });
  return llvm::errorToBool(std::move(error)) ? "" : protocol::UriOf(file);
}

}  // namespace

std::string RulePage(Rule rule) {
  std::string page = PageUnder("#", InfoOf(rule));
  if (InfoOf(rule).severity == Severity::kError) return page;
  return absl::StrFormat(
      "%s\nTo switch it off, put `%s = \"off\"` under `[rules]` in `.hlod.toml`.\n", page,
      IdOf(rule));
}

std::string AllRulePages() {
  std::string text =
      "# Rules\n\n"
      "<!-- Generated: hlod explain --all-rules > docs/rules.md -->\n\n"
      "Every diagnostic names its rule, and `hlod explain RULE` prints that rule's page. An error\n"
      "means that XLA would refuse the module. The [settings](settings.md) change a rule's "
      "severity\n"
      "or switch it off.\n";
  std::string_view family;
  for (const RuleInfo& rule : AllRules()) {
    if (rule.family != family) absl::StrAppendFormat(&text, "\n## %s\n", rule.family);
    family = rule.family;
    text += "\n" + PageUnder("###", rule);
  }
  return text;
}

std::string RulePageUri(Rule rule) {
  static std::mutex mutex;
  static std::map<Rule, std::string> uris;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = uris.try_emplace(rule);
  if (is_new) entry->second = WriteRulePage(rule);
  return entry->second;
}

}  // namespace hlod::features
