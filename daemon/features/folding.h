// Folds computations, stack-frame tables, long instructions and comments.

#pragma once

#include <vector>

#include "daemon/features/context.h"
#include "protocol/messages.h"

namespace hlod::features {

std::vector<protocol::FoldingRange> FoldingRanges(const Context& context);

}  // namespace hlod::features
