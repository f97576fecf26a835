// Finds the uses of an instruction or a computation.

#pragma once

#include <vector>

#include "daemon/features/context.h"
#include "protocol/messages.h"

namespace hlod::features {

std::vector<protocol::Location> References(const Context& context, protocol::Position position,
                                           bool include_declaration);
std::vector<protocol::DocumentHighlight> Highlights(const Context& context,
                                                    protocol::Position position);

}  // namespace hlod::features
