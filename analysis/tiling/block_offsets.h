// Where each block's tiles start.

#pragma once

#include <span>

#include "analysis/tiling/symbolic_kernel.h"

namespace hlod::tiling {

// The iterations of a dot's loop.
int64_t TripCount(const SymbolicKernel& kernel, const Dims& parameters, int dot);

// Those of all the loops around a region.
int64_t TripsInRegion(const SymbolicKernel& kernel, const Dims& parameters, int region);

// From the block id to the first element of `access`, simplified. In a dot's region the id is
// `block id * trips + trip`. Undefined when there are too many blocks to number.
indexing::IndexingMap BlockOffsets(const SymbolicKernel& kernel, const Dims& parameters, int access,
                                   int region);

// The same for an array that is tiled directly, in row-major order.
indexing::IndexingMap RowMajorOffsets(mlir::MLIRContext* context, std::span<const int64_t> sizes,
                                      std::span<const int64_t> extents);

}  // namespace hlod::tiling
