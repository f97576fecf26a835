// What each block of a Triton kernel loads and computes. Plain data, fit for a cache.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/ir/opcode.h"
#include "analysis/ir/shape.h"

namespace hlod::tiling {

class KernelGraph;

// Of two counts.
int64_t SaturatingProduct(int64_t left, int64_t right);
bool IsPowerOfTwo(int64_t value);
// The least power of two that is at least `size`, which is what Triton rounds a size up to.
int64_t PadToPowerOfTwo(int64_t size);
Dims PaddedSizes(std::span<const int64_t> sizes);
// The product of the rounded sizes. Saturates.
int64_t PaddedElements(std::span<const int64_t> sizes);
// The elements of a tile that lie inside an array of `extents`. Saturates.
int64_t UsefulElements(std::span<const int64_t> sizes, std::span<const int64_t> extents);
// How many tiles cover an array. Saturates.
int64_t TileCount(std::span<const int64_t> sizes, std::span<const int64_t> extents);
// The share of each 64-byte transaction that a load or store of the tile uses.
double MemoryUtilization(const Shape& shape, std::span<const int64_t> sizes,
                         std::span<const int64_t> strides);

// One tile of one instruction. An instruction that is read in two ways has two.
struct TiledNode {
  int node = 0;  // Of the `KernelGraph`, whose first nodes are the `KernelView`'s.
  Opcode opcode = Opcode::kParameter;  // `kParameter` for a load of one of the kernel's inputs.
  Dims sizes;                          // Unpadded, and possibly above the instruction's extents.
  Dims strides;
  absl::InlinedVector<int, 4> operands;  // Indices of `TiledKernel::nodes`.
  // Times that a block runs it on average: a dot's trips, a concatenate operand's share.
  double runs_per_block = 1;
  bool in_loop = false;  // It feeds a dot.
};

// A dot's loop. `batch`, `m`, `n` and `k` are padded.
struct TiledDot {
  int dot = 0;  // Indices of `TiledKernel::nodes`.
  int lhs = 0;
  int rhs = 0;
  int64_t batch = 1;
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  int64_t trips = 1;
};

struct TiledKernel {
  std::vector<TiledNode> nodes;  // Operands before users, with equal tiles merged.
  std::vector<int> roots;        // Indices of `nodes`, for each of the kernel's outputs.
  std::vector<TiledDot> dots;
  int64_t blocks = 1;
  int64_t largest_tile = 1;  // In padded elements.
};

// The share of the largest tile's lanes, over all blocks, that lie outside its array.
double PaddingWaste(const KernelGraph& graph, const TiledKernel& tiled);

}  // namespace hlod::tiling
