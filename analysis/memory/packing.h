// How large the arena is once slots have offsets, gaps included.

#pragma once

#include <span>

#include "analysis/memory/placement.h"

namespace hlod::memory {

// Best fit, by decreasing size and by decreasing lifetime, whichever is smaller; summed over memory
// spaces. Only the largest few thousand slots are packed, and the rest add what is live of them.
int64_t ArenaBytes(std::span<const Slot> slots, const Cancellation& cancellation);

}  // namespace hlod::memory
