// Sizes on the device, and which arguments give their memory to which results.

#pragma once

#include <cstdint>
#include <vector>

#include "analysis/ir/interface.h"

namespace hlod::memory {

inline constexpr int64_t kHostSpace = 5;
// Sums stop here, far above any device, so that a few of them can still be added safely.
inline constexpr int64_t kMostBytes = int64_t{1} << 60;

int64_t AddBytes(int64_t left, int64_t right);
// Of an array, or of a tuple's table alone, with the padding of a tiled layout. Zero in host
// memory.
int64_t DeviceBytes(const Shape& shape);

// The header's aliases, and each `buffer_donor` paired with a free output of its size as XLA will.
// Entries that name no part of the signature are left out.
std::vector<BufferAlias> DonationsOf(const Module& module);

}  // namespace hlod::memory
