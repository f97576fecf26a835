// The enumerators of `Rule`. Include this from source files, not from headers.

#pragma once

#include "analysis/diagnostics/rule.h"

namespace hlod {

enum class Rule : uint16_t {
#define HLOD_RULE(name, ...) name,
#include "analysis/diagnostics/rules.def"
#undef HLOD_RULE
};

}  // namespace hlod
