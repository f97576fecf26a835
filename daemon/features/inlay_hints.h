// Short costs after the names of costly kernels, loops and computations.

#pragma once

#include <vector>

#include "daemon/features/context.h"
#include "protocol/messages.h"

namespace hlod::features {

std::vector<protocol::InlayHint> InlayHints(const Context& context, protocol::Range range);

}  // namespace hlod::features
