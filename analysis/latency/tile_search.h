// Searches a Triton kernel's tiles: as XLA does to predict it, and by hlod's model to advise.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/diagnostics/cancellation.h"
#include "analysis/tiling/check.h"

namespace hlod::latency {

// XLA's estimate for a tiled kernel. It leaves out the launch.
struct XlaTiledTime {
  double time_us = 0;
  double compute_us = 0;
  double read_us = 0;
  double write_us = 0;
  double flops = 0;
  double bytes_read = 0;
  double bytes_written = 0;
};

XlaTiledTime XlaTimeOfTiles(const KernelView& kernel, const tiling::TiledKernel& tiled,
                            int64_t num_warps, const target::Device& device);

struct XlaTileChoice {
  Dims sizes;  // Of the root that nothing in the kernel uses.
  int64_t num_warps = 1;
  int64_t blocks = 1;
  XlaTiledTime time;
};

struct XlaTileSearch {
  std::optional<XlaTileChoice> best;
  // Without `best`: why the kernel cannot be tiled, or why no tile passes. It names no instruction.
  std::string obstacle;
  int obstacle_node = -1;  // The view's node at fault, if one is.
  // Whether tiles propagate through the kernel at all, even if none then passes the limits.
  bool tileable = false;
};

// The tile that XLA would give a kernel without a dot. Its own configuration is ignored, and so is
// whether Triton supports its instructions. Takes up to some milliseconds: cache the result.
XlaTileSearch SearchTilesAsXla(const KernelView& kernel, const target::Device& device);

struct RankedTile {
  tiling::TileConfig config;
  int64_t blocks = 1;
  int64_t shared_bytes = 0;
  std::optional<double> time_us;  // By hlod's model.
};

inline constexpr size_t kMaxRankedTiles = 100;

struct TileRanking {
  std::vector<RankedTile> tiles;  // The fastest valid ones, up to `kMaxRankedTiles`, in order.
  int64_t considered = 0;         // All valid ones.
  bool complete = true;           // False when the budget ended the search early.
};

// `written` gives the spelling, which limits what a configuration can say.
TileRanking RankTiles(const KernelView& kernel, const tiling::TileConfig& written,
                      const target::Device& device, const Cancellation& cancellation);

}  // namespace hlod::latency
