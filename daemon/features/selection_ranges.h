// Grows a selection from a token to the whole document.

#pragma once

#include "daemon/features/context.h"
#include "protocol/messages.h"

namespace hlod::features {

protocol::SelectionRange SelectionRangeAt(const Context& context, protocol::Position position);

}  // namespace hlod::features
