// Estimates the on-chip memory that Triton gives a block. XLA knows it only after Triton has run.

#pragma once

#include <cstdint>

#include "analysis/target/device.h"
#include "analysis/tiling/symbolic_kernel.h"
#include "analysis/tiling/tiled_kernel.h"

namespace hlod::tiling {

inline constexpr int64_t kTensorMemoryColumns = 512;

struct SharedMemoryUse {
  int64_t bytes = 0;    // Errs on the low side, so that it is safe to warn by.
  int64_t at_most = 0;  // Errs on the high side, so that it is safe to suggest by.
  int node = -1;        // Of the graph: what needs the most.
};

int64_t SharedMemoryLimit(const target::Device& device);

// The tile obeys the limit on elements, and the launch parameters are positive.
SharedMemoryUse EstimateSharedMemory(const SymbolicKernel& kernel, const TiledKernel& tiled,
                                     const TileConfig& config, const target::Device& device);

// 0 on a device without tensor memory.
int64_t TensorMemoryColumns(const TiledKernel& tiled, const TileConfig& config,
                            const target::Device& device);

}  // namespace hlod::tiling
