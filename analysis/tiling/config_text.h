// A `backend_config` as it is written, so that one number in it can be underlined or replaced.
//
// A JSON library forgets positions, and refuses what XLA takes: keys without quotes, and the whole
// object as an escaped string.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/ir/instruction.h"

namespace hlod::tiling {

// Every view is a piece of the document.
struct ConfigValue {
  enum class Kind : uint8_t { kAbsent, kScalar, kList, kObject };

  // Absent when there is none. Takes snake_case, and finds camelCase too.
  const ConfigValue& operator[](std::string_view name) const;
  explicit operator bool() const { return kind != Kind::kAbsent; }
  std::optional<int64_t> integer() const;

  Kind kind = Kind::kAbsent;
  std::string_view key;    // Without quotes; empty in a list.
  std::string_view text;   // A scalar without its quotes, or everything with its brackets.
  std::string_view quote;  // What stands on each side of a scalar.
  std::vector<ConfigValue> members;
};

struct ConfigText {
  explicit ConfigText(const Instruction& instruction);

  // Where `kind` is: `fusion_backend_config`, or the top level before that existed.
  const ConfigValue& fusion() const;
  const ConfigValue& block_level() const { return fusion()["block_level_fusion_config"]; }
  // The object that has `block_m`, if one does.
  const ConfigValue& gemm() const;

  ConfigValue top;
  std::string_view quote = "\"";  // Escaped, when the config is itself a string.
};

// Whether `written` is `name` in snake_case or in camelCase.
bool SpellsKey(std::string_view written, std::string_view name);

}  // namespace hlod::tiling
