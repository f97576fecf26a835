// Attribute names, and the kind of value that each takes.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace hlod {

enum class Attr : uint8_t {
#define HLOD_ATTRIBUTE(name, ...) name,
#include "analysis/ir/attribute.def"
#undef HLOD_ATTRIBUTE
  kUnknown,
};

enum class ValueKind : uint8_t {
  kInteger,
  kFloat,
  kBool,
  kBools,
  kString,
  kWord,
  kAnyCaseWord,
  kWords,
  kIntegers,
  kPairs,
  kComputation,
  kComputations,
  kInstructions,
  kSlice,
  kPadding,
  kWindow,
  kLabels,
  kAliasing,
  kReplicaGroups,
  kSharding,
  kMetadata,
  kBackendConfig,
  kFrontendAttributes,
  kShape,
  kShapes,
  kLiteral,
  kProgramShape,
  kInputOutputAlias,
  kDonors,
  kBraces,  // Balanced braces whose content hlod does not use.
};

struct AttrInfo {
  std::string_view name;
  ValueKind kind;
  std::vector<std::string_view> words;  // What an enumerated value may be; any, when empty.
};

const AttrInfo& InfoOf(Attr attr);
std::string_view NameOf(Attr attr);
std::optional<Attr> FindAttr(std::string_view name);
// Those that every instruction takes, and those of the `HloModule` line.
std::span<const Attr> CommonAttrs();
std::span<const Attr> HeaderAttrs();

// `name=value` as written. The value is a piece of the document; its syntax has been checked.
struct Attribute {
  // The name stands before the value, with `=` and perhaps spaces between.
  std::string_view name() const { return {value_begin - name_distance, name_size}; }
  std::string_view value() const { return {value_begin, value_size}; }

  const char* value_begin = nullptr;
  uint32_t value_size = 0;
  uint16_t name_distance = 0;
  uint8_t name_size = 0;
  Attr key = Attr::kUnknown;
};

}  // namespace hlod
