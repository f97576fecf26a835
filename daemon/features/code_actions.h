// The diagnostics' quick fixes, and the commands on an instruction.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "daemon/features/context.h"
#include "protocol/messages.h"

namespace hlod::features {

inline constexpr std::string_view kExtractCommand = "hlod.extract";
inline constexpr std::string_view kGoToSourceCommand = "hlod.goToSource";

// `shown` are all diagnostics on screen, with spans of `context.snapshot`.
std::vector<protocol::CodeAction> CodeActions(const Context& context, protocol::Range range,
                                              std::span<const Diagnostic> shown);

}  // namespace hlod::features
