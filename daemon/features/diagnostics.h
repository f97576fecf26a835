// Puts diagnostics into the form that the client can show.

#pragma once

#include <span>
#include <vector>

#include "daemon/features/context.h"
#include "protocol/messages.h"

namespace hlod::features {

// The spans of `diagnostics` are of `context.snapshot`.
std::vector<protocol::Diagnostic> ToProtocol(const Context& context,
                                             std::span<const Diagnostic> diagnostics);

}  // namespace hlod::features
