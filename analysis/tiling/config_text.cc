#include "analysis/tiling/config_text.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "analysis/diagnostics/limits.h"

namespace hlod::tiling {
namespace {

// Reads as much as makes sense, and always makes progress.
class ConfigReader {
 public:
  ConfigReader(std::string_view text, std::string_view quote) : rest_(text), quote_(quote) {}

  ConfigValue Read(int depth) {
    SkipSeparators();
    if (rest_.empty() || depth > kMaxNesting) {
      rest_.remove_prefix(rest_.size());
      return {};
    }
    return rest_.front() == '{' || rest_.front() == '[' ? ReadMembers(depth) : ReadScalar();
  }

 private:
  void SkipSeparators() {
    while (!rest_.empty()) {
      if (std::string_view(" \t\r\n,:").find(rest_.front()) != std::string_view::npos) {
        Take(1);
      } else if (rest_.starts_with("\\n") || rest_.starts_with("\\t") || rest_.starts_with("\\r")) {
        Take(2);
      } else {
        return;
      }
    }
  }

  std::string_view Take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  ConfigValue ReadScalar() {
    ConfigValue value{.kind = ConfigValue::Kind::kScalar};
    if (!rest_.starts_with(quote_)) {
      value.text = Take(std::max<size_t>(1, rest_.find_first_of(" \t\r\n,:{}[]\\")));
      return value;
    }
    value.quote = Take(quote_.size());
    size_t end = 0;
    while (end < rest_.size() && !rest_.substr(end).starts_with(quote_)) {
      end += rest_[end] == '\\' ? 2 : 1;
    }
    value.text = Take(end);
    Take(quote_.size());
    return value;
  }

  ConfigValue ReadMembers(int depth) {
    const char* begin = rest_.data();
    const bool is_object = Take(1) == "{";
    ConfigValue value{.kind = is_object ? ConfigValue::Kind::kObject : ConfigValue::Kind::kList};
    for (SkipSeparators(); !AtClose(); SkipSeparators()) {
      const std::string_view key = is_object ? ReadScalar().text : std::string_view();
      SkipSeparators();
      if (AtClose()) break;
      value.members.push_back(Read(depth + 1));
      value.members.back().key = key;
    }
    Take(1);
    value.text = {begin, rest_.data()};
    return value;
  }

  bool AtClose() const { return rest_.empty() || rest_.front() == '}' || rest_.front() == ']'; }

  std::string_view rest_;
  std::string_view quote_;
};

}  // namespace

bool SpellsKey(std::string_view written, std::string_view name) {
  if (written == name) return true;
  size_t position = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool starts_word = name[i] == '_' && i + 1 < name.size();
    const int expected = starts_word ? std::toupper(name[++i]) : name[i];
    if (position == written.size() || written[position] != expected) return false;
    ++position;
  }
  return position == written.size();
}

const ConfigValue& ConfigValue::operator[](std::string_view name) const {
  static const ConfigValue kNothing;
  const auto found = std::ranges::find_if(
      members, [name](const ConfigValue& member) { return SpellsKey(member.key, name); });
  return found == members.end() ? kNothing : *found;
}

std::optional<int64_t> ConfigValue::integer() const {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

ConfigText::ConfigText(const Instruction& instruction) {
  std::string_view text = instruction.Text(Attr::kBackendConfig);
  if (text.size() >= 2 && text.front() == '"') {
    text = text.substr(1, text.size() - 2);
    quote = "\\\"";
  }
  top = ConfigReader(text, quote).Read(0);
}

const ConfigValue& ConfigText::fusion() const {
  const ConfigValue& wrapped = top["fusion_backend_config"];
  return wrapped ? wrapped : top;
}

const ConfigValue& ConfigText::gemm() const {
  return fusion()["block_m"] ? fusion() : fusion()["triton_gemm_config"];
}

}  // namespace hlod::tiling
