// Turns `block_m`, `block_n` and `block_k` into a tile of the fusion's root, as XLA does.

#pragma once

#include <optional>

#include "analysis/tiling/tile_limits.h"

namespace hlod::tiling {

// Whether the kernel has the form that a GEMM config describes: one dot with a matrix result.
bool TakesGemmConfig(const SymbolicKernel& kernel);

// The first placing of m and n among the root's dimensions that gives the dot an m by n tile and
// passes the limits; or else the first that gives it that tile. The block's sizes are positive.
std::optional<Tiling> MapGemmBlock(const SymbolicKernel& kernel, const TileLimits& limits,
                                   const GemmBlock& block);

}  // namespace hlod::tiling
