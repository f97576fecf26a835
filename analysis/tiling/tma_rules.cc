// Finds a load or store that cannot use the tensor memory accelerator, though it is allowed to.

#include <algorithm>

#include <absl/strings/str_format.h>

#include "analysis/diagnostics/rule_ids.h"
#include "analysis/tiling/rules.h"

namespace hlod::tiling {
namespace {

constexpr int64_t kTmaAlignment = 16;
constexpr int64_t kMaxTmaBox = 256;
constexpr int64_t kMaxTmaStride = 8;
constexpr int kMaxTmaRank = 5;

// Empty when the array can be described to the accelerator.
std::string_view TmaFaultOfArray(const Shape& shape) {
  if (shape.rank() > kMaxTmaRank) return "its rank is above 5";
  if (std::ranges::max(shape.dims) > int64_t{1} << 32) return "a dimension is above 2^32";
  const int64_t row_bytes = shape.dims[shape.layout.minor_to_major.front()] * ByteWidth(shape.type);
  if (shape.rank() > 1 && row_bytes % kTmaAlignment != 0) {
    return "its rows are not multiples of 16 bytes";
  }
  return "";
}

std::string_view TmaFaultOfTile(const Shape& shape, const TiledNode& tile,
                                const SymbolicTile& symbolic) {
  const int64_t minor = shape.layout.minor_to_major.front();
  for (int i = 0; i < shape.rank(); ++i) {
    if (tile.strides[i] > (i == minor ? 1 : kMaxTmaStride)) return "its tile is strided";
    if (PadToPowerOfTwo(tile.sizes[i]) * std::max<int64_t>(1, tile.strides[i]) > kMaxTmaBox) {
      return "its tile spans more than 256 elements in one dimension";
    }
  }
  const int64_t width = ByteWidth(shape.type);
  if (PadToPowerOfTwo(tile.sizes[minor]) * width % kTmaAlignment != 0) {
    return "its minor tile size is not a multiple of 16 bytes";
  }
  const TileDimension& along_minor = symbolic.dimensions[minor];
  if (along_minor.has_runtime_offset || along_minor.offset * width % kTmaAlignment != 0) {
    return "its tiles do not start at multiples of 16 bytes";
  }
  return "";
}

}  // namespace

void CheckTma(const SymbolicKernel& kernel, const TileReport& report, const target::Device& device,
              Violations& violations) {
  if (!report.config.tma_allowed) return;
  const ConfigPlace place{ConfigPlace::Field::kTma};
  if (!device.IsAtLeast(9)) {
    violations.push_back({Rule::kTmaNotApplicable, place,
                          absl::StrFormat("%s has no TMA, so this has no effect", device.name)});
    return;
  }
  const TiledKernel& tiled = *report.tiled;
  std::vector<int> tiles_of(kernel.graph.size());
  std::vector<bool> is_broadcast(tiled.nodes.size());
  for (const TiledNode& tile : tiled.nodes) {
    ++tiles_of[tile.node];
    if (tile.opcode == Opcode::kBroadcast) is_broadcast[tile.operands.front()] = true;
  }
  for (size_t i = 0; i < tiled.nodes.size(); ++i) {
    const TiledNode& tile = tiled.nodes[i];
    const Shape& shape = kernel.graph[tile.node].shape();
    const bool is_load = tile.opcode == Opcode::kParameter;
    const bool is_store = std::ranges::find(tiled.roots, i) != tiled.roots.end();
    if ((!is_load && !is_store) || shape.rank() == 0) continue;

    std::string_view fault = TmaFaultOfArray(shape);
    if (fault.empty()) {
      fault = TmaFaultOfTile(shape, tile, kernel.TileOf(kernel.nodes_of[tile.node].front()));
    }
    if (is_load && tiles_of[tile.node] > 1) fault = "it is loaded more than once";
    if (is_load && is_broadcast[i] && report.config.num_stages > 2) {
      fault = "it is broadcast, and num_stages is above 2";
    }
    if (fault.empty()) continue;
    violations.push_back({Rule::kTmaNotApplicable, place,
                          absl::StrFormat("%s is %s without TMA: %s", kNodeName,
                                          is_load ? "loaded" : "stored", fault),
                          tile.node, absl::StrFormat("%s is here", kNodeName)});
    return;
  }
}

}  // namespace hlod::tiling
