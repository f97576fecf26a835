#include "analysis/tiling/tiled_kernel.h"

#include <algorithm>
#include <bit>

#include "analysis/indexing/interval.h"
#include "analysis/tiling/kernel_graph.h"

namespace hlod::tiling {

int64_t SaturatingProduct(int64_t left, int64_t right) {
  int64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? INT64_MAX : product;
}

bool IsPowerOfTwo(int64_t value) {
  return value > 0 && std::has_single_bit(static_cast<uint64_t>(value));
}

int64_t PadToPowerOfTwo(int64_t size) {
  constexpr int64_t kLargest = int64_t{1} << 62;
  return static_cast<int64_t>(std::bit_ceil<uint64_t>(std::clamp<int64_t>(size, 1, kLargest)));
}

Dims PaddedSizes(std::span<const int64_t> sizes) {
  Dims padded;
  for (int64_t size : sizes) padded.push_back(PadToPowerOfTwo(size));
  return padded;
}

int64_t PaddedElements(std::span<const int64_t> sizes) {
  int64_t elements = 1;
  for (int64_t size : sizes) elements = SaturatingProduct(elements, PadToPowerOfTwo(size));
  return elements;
}

int64_t UsefulElements(std::span<const int64_t> sizes, std::span<const int64_t> extents) {
  int64_t elements = 1;
  for (size_t i = 0; i < sizes.size(); ++i) {
    elements = SaturatingProduct(elements, std::min(sizes[i], extents[i]));
  }
  return elements;
}

int64_t TileCount(std::span<const int64_t> sizes, std::span<const int64_t> extents) {
  int64_t count = 1;
  for (size_t i = 0; i < std::min(sizes.size(), extents.size()); ++i) {
    count = SaturatingProduct(count, indexing::CeilDiv(extents[i], sizes[i]));
  }
  return count;
}

double MemoryUtilization(const Shape& shape, std::span<const int64_t> sizes,
                         std::span<const int64_t> strides) {
  constexpr int64_t kTransactionBytes = 64;
  int64_t contiguous = ByteWidth(shape.type);
  for (int64_t dimension : shape.layout.minor_to_major) {
    if (strides[dimension] != 1) break;
    contiguous *= std::min(sizes[dimension], shape.dims[dimension]);
    if (sizes[dimension] < shape.dims[dimension]) break;
  }
  if (contiguous == 0) return 1;
  const int64_t fetched = indexing::CeilDiv(contiguous, kTransactionBytes) * kTransactionBytes;
  return static_cast<double>(contiguous) / static_cast<double>(fetched);
}

double PaddingWaste(const KernelGraph& graph, const TiledKernel& tiled) {
  // From the root down, since a slice's operand reaches further than what is used of it.
  const auto largest = std::find_if(
      tiled.nodes.rbegin(), tiled.nodes.rend(),
      [&](const auto& node) { return PaddedElements(node.sizes) == tiled.largest_tile; });
  const Shape& shape = graph[largest->node].shape();
  const double lanes = static_cast<double>(TileCount(largest->sizes, shape.dims)) *
                       static_cast<double>(tiled.largest_tile);
  return std::max(0.0, 1 - static_cast<double>(shape.element_count()) / lanes);
}

}  // namespace hlod::tiling
