// Names an opcode's operands while they are typed.

#pragma once

#include <array>
#include <optional>

#include "daemon/features/context.h"
#include "protocol/messages.h"

namespace hlod::features {

inline constexpr std::array kSignatureTriggers = {"(", ","};

std::optional<protocol::SignatureHelp> SignatureHelp(const Context& context,
                                                     protocol::Position position);

}  // namespace hlod::features
