// Reads `backend_config`, in braces or in a string, without building a tree of it.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "analysis/ir/instruction.h"

namespace hlod {

// The whole config. An empty object when it is absent, not JSON, or nested past the limit. This
// takes some 10 us: on paths that visit every instruction, use `ConfigField` or a cache.
nlohmann::json BackendConfigOf(const Instruction& instruction);

// The first scalar stored under `key`, at any depth, without its quotes. A piece of the document.
std::optional<std::string_view> ConfigField(const Instruction& instruction, std::string_view key);

// A fusion's `kind` in its config, such as "__triton"; empty when it has none.
std::string_view BackendKindOf(const Instruction& instruction);

// A JSON number, or a string that holds one, as protos print their 64-bit integers.
std::optional<int64_t> ConfigInteger(const nlohmann::json& value);

}  // namespace hlod
