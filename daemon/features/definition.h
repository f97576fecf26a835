// Goes from a name to its definition, and from metadata to Python.

#pragma once

#include <vector>

#include "daemon/features/context.h"
#include "protocol/messages.h"

namespace hlod::features {

std::vector<protocol::Location> Definition(const Context& context, protocol::Position position);

}  // namespace hlod::features
