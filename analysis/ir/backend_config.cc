#include "analysis/ir/backend_config.h"

#include <absl/strings/numbers.h>
#include <nlohmann/json.hpp>

#include "analysis/diagnostics/limits.h"
#include "analysis/ir/cursor.h"

namespace hlod {
namespace {

// In the string form every quote is escaped, so backslashes count as quotes do.
constexpr std::string_view kQuoting = "\"\\ \t\r\n";

bool NestsTooDeeply(std::string_view json) {
  int depth = 0;
  for (char c : json) {
    if ((c == '{' || c == '[') && ++depth > kMaxNesting) return true;
    if ((c == '}' || c == ']') && depth > 0) --depth;
  }
  return false;
}

}  // namespace

nlohmann::json BackendConfigOf(const Instruction& instruction) {
  const std::string_view written = instruction.Text(Attr::kBackendConfig);
  const std::string text = written.starts_with('{') ? std::string(written) : Unquote(written);
  if (text.empty() || NestsTooDeeply(text)) return nlohmann::json::object();
  nlohmann::json config = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  return config.is_object() ? config : nlohmann::json::object();
}

std::optional<std::string_view> ConfigField(const Instruction& instruction, std::string_view key) {
  const std::string_view text = instruction.Text(Attr::kBackendConfig);
  constexpr size_t kNone = std::string_view::npos;
  for (size_t at = text.find(key, 1); at != kNone; at = text.find(key, at + 1)) {
    const size_t colon = text.find_first_not_of(kQuoting, at + key.size());
    if (IsWordPart(text[at - 1]) || colon == kNone || text[colon] != ':') continue;
    const size_t begin = text.find_first_not_of("\\ \t\r\n", colon + 1);
    if (begin == kNone || text[begin] == '{' || text[begin] == '[') continue;
    const bool quoted = text[begin] == '"';
    const std::string_view rest = text.substr(quoted ? begin + 1 : begin);
    return rest.substr(0, rest.find_first_of(quoted ? "\"\\" : ",}] \t\r\n"));
  }
  return std::nullopt;
}

std::string_view BackendKindOf(const Instruction& instruction) {
  return ConfigField(instruction, "kind").value_or("");
}

std::optional<int64_t> ConfigInteger(const nlohmann::json& value) {
  if (value.is_number_integer()) return value.get<int64_t>();
  int64_t number = 0;
  if (value.is_string() && absl::SimpleAtoi(value.get_ref<const std::string&>(), &number)) {
    return number;
  }
  return std::nullopt;
}

}  // namespace hlod
