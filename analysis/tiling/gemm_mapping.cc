#include "analysis/tiling/gemm_mapping.h"

#include <algorithm>

namespace hlod::tiling {
namespace {

Dims OnesThenBlock(int rank, const GemmBlock& block) {
  Dims sizes(rank - 2, 1);
  sizes.insert(sizes.end(), {block.m, block.n});
  return sizes;
}

}  // namespace

bool TakesGemmConfig(const SymbolicKernel& kernel) {
  const KernelGraph& graph = kernel.graph;
  return graph.roots().size() == 1 && graph.dots().size() == 1 && kernel.root_shape().rank() >= 2 &&
         graph[graph.dots().front()].shape().rank() >= 2 &&
         kernel.OfDot(kernel.parameter_extents, 0).size() == 1;
}

std::optional<Tiling> MapGemmBlock(const SymbolicKernel& kernel, const TileLimits& limits,
                                   const GemmBlock& block) {
  const int dot = kernel.nodes_of[kernel.graph.dots().front()].front();
  const Dims wanted = OnesThenBlock(kernel.ShapeOf(dot).rank(), block);
  Tiling tiling{{OnesThenBlock(kernel.root_shape().rank(), block)}, {{block.k}}};
  Dims& sizes = tiling.outputs.front();
  std::ranges::sort(sizes);
  std::optional<Tiling> first_to_reach;
  do {
    const Dims parameters = kernel.ParametersOf(tiling);
    if (kernel.TileOf(dot).Sizes(parameters) != wanted) continue;
    if (limits.Allow(parameters)) return tiling;
    if (!first_to_reach) first_to_reach = tiling;
  } while (std::ranges::next_permutation(sizes).found);
  return first_to_reach;
}

}  // namespace hlod::tiling
