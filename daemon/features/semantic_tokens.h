// Colours names by what they are, which a grammar cannot tell.

#pragma once

#include <optional>

#include "daemon/features/context.h"
#include "protocol/messages.h"

namespace hlod::features {

protocol::SemanticTokensLegend TokenLegend();
// Of the whole document when there is no range.
protocol::SemanticTokens SemanticTokens(const Context& context,
                                        std::optional<protocol::Range> range);

}  // namespace hlod::features
