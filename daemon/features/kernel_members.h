// The instructions that share a kernel, as written or as predicted.

#pragma once

#include <vector>

#include "daemon/features/context.h"

namespace hlod::features {

// Their names, in text order. Empty when the instruction at `position` is in no kernel.
std::vector<protocol::Range> KernelMembers(const Context& context, protocol::Position position);

}  // namespace hlod::features
