// Names what is likely to make a valid tile slow. Whether it matters is for the cost model to say.

#include <algorithm>

#include <absl/strings/str_format.h>

#include "analysis/diagnostics/format.h"
#include "analysis/diagnostics/rule_ids.h"
#include "analysis/tiling/rules.h"

namespace hlod::tiling {
namespace {

constexpr int64_t kLargeArrayBytes = 1 << 20;
constexpr int64_t kTinyTileElements = 16;

class SpeedRules {
 public:
  SpeedRules(const SymbolicKernel& kernel, const TileReport& report, const target::Device& device,
             Violations& violations)
      : kernel_(kernel),
        tiled_(*report.tiled),
        device_(device),
        violations_(violations),
        sizes_(report.config.tiling.outputs[kernel.real_output]),
        threads_(report.config.num_warps * device.warp_size) {}

  void Tiny() {
    // A small tile of the output may stand for a long row of the input.
    if (PaddedElements(sizes_) >= kTinyTileElements ||
        tiled_.largest_tile >= 4 * kTinyTileElements ||
        kernel_.root_shape().bytes() < kLargeArrayBytes) {
      return;
    }
    Add(Rule::kTinyTile, -1,
        absl::StrFormat("gives each of %s blocks only %s", FormatCount(tiled_.blocks),
                        FormatCounted(PaddedElements(sizes_), "element")));
  }

  void ThreadSpill() {
    if (!SpillsRegisters(tiled_, threads_, device_)) return;
    Add(Rule::kThreadRegisterSpill, -1,
        absl::StrFormat("gives each of %d threads %s elements, too many for its registers",
                        threads_, FormatCount(ElementsPerThread(tiled_, threads_))));
  }

  void Recomputation() {
    for (const TiledNode& node : tiled_.nodes) {
      if (node.opcode != Opcode::kReduce || node.in_loop) continue;
      const int64_t repeats = tiled_.blocks / TileCount(node.sizes, ShapeOf(node).dims);
      if (static_cast<double>(repeats) * node.runs_per_block < 2) continue;
      return Add(Rule::kTileRecomputesReduction, node.node,
                 absl::StrFormat("makes %s blocks each read and reduce the same rows for %s",
                                 FormatCount(repeats), kNodeName));
    }
  }

  void Coalescing() {
    for (size_t i = 0; i < tiled_.nodes.size(); ++i) {
      const TiledNode& node = tiled_.nodes[i];
      const Shape& shape = ShapeOf(node);
      const bool is_store = std::ranges::find(tiled_.roots, i) != tiled_.roots.end();
      if ((node.opcode != Opcode::kParameter && !is_store) || shape.bytes() < kLargeArrayBytes) {
        continue;
      }
      Dims strides = node.strides;
      for (int d = 0; d < shape.rank(); ++d) {
        if (node.sizes[d] == 1 || shape.dims[d] == 1) strides[d] = 1;
      }
      const double used = MemoryUtilization(shape, node.sizes, strides);
      if (used >= 0.5) continue;
      return Add(Rule::kTileUncoalesced, node.node,
                 absl::StrFormat("%s %s in tiles of %s, which use %s of each memory transaction",
                                 is_store ? "writes" : "reads", kNodeName, FormatList(node.sizes),
                                 FormatShare(used)));
    }
  }

  void Padding() {
    const double waste = PaddingWaste(kernel_.graph, tiled_);
    if (waste < 0.5) return;
    Add(Rule::kTilePaddingWaste, -1,
        absl::StrFormat("spends %s of its lanes outside the array", FormatShare(waste)));
  }

  void Underfill() {
    if (tiled_.blocks < device_.cores) {
      Add(Rule::kTileUnderfillsDevice, -1,
          absl::StrFormat("makes %s for %d SMs", FormatCounted(tiled_.blocks, "block"),
                          device_.cores));
    } else if (tiled_.largest_tile < threads_) {
      Add(Rule::kTileUnderfillsDevice, -1,
          absl::StrFormat("has %s for %d threads", FormatCounted(tiled_.largest_tile, "element"),
                          threads_));
    }
  }

  void XlaSpill(const TileLimits& limits) {
    if (!tiled_.dots.empty()) return;
    const std::optional<int> symbolic = limits.FindXlaSpill(sizes_);
    if (!symbolic) return;
    const int64_t elements = PaddedElements(kernel_.TileOf(*symbolic).Sizes(sizes_));
    Add(Rule::kTileRegisterSpill, kernel_.nodes[*symbolic].node,
        absl::StrFormat("gives %s %s elements; XLA's own search expects spills above %s", kNodeName,
                        FormatCount(elements), FormatCount(XlaSpillLimit(device_))));
  }

 private:
  const Shape& ShapeOf(const TiledNode& node) const { return kernel_.graph[node.node].shape(); }

  void Add(Rule rule, int node, const std::string& effect) {
    violations_.push_back({.rule = rule,
                           .place = {ConfigPlace::Field::kOutputTile, kernel_.real_output},
                           .message = absl::StrFormat("tile %s %s", FormatList(sizes_), effect),
                           .node = node,
                           .note = absl::StrFormat("%s is here", kNodeName),
                           .implied = std::exchange(found_one_, true)});
  }

  const SymbolicKernel& kernel_;
  const TiledKernel& tiled_;
  const target::Device& device_;
  Violations& violations_;
  const Dims& sizes_;
  int64_t threads_;
  bool found_one_ = false;
};

}  // namespace

int64_t ElementsPerThread(const TiledKernel& tiled, int64_t threads) {
  int64_t held = tiled.dots.empty() ? tiled.largest_tile : 0;
  for (const TiledDot& dot : tiled.dots) held = std::max(held, dot.batch * dot.m * dot.n);
  return held / threads;
}

bool SpillsRegisters(const TiledKernel& tiled, int64_t threads, const target::Device& device) {
  const int64_t registers =
      std::min<int64_t>(device.registers_per_thread, device.registers_per_block / threads);
  // Few kernels spill at 64 elements a thread, even with the fewest registers, and most do at 128.
  const int64_t elements = ElementsPerThread(tiled, threads);
  return elements > 64 && (tiled.dots.empty() || elements >= registers);
}

void CheckSpeed(const SymbolicKernel& kernel, const TileLimits& limits, const TileReport& report,
                const target::Device& device, Violations& violations) {
  // Only the first is shown, so the likeliest causes come first.
  SpeedRules rules(kernel, report, device, violations);
  rules.Tiny();
  rules.ThreadSpill();
  rules.Recomputation();
  rules.Coalescing();
  rules.Padding();
  rules.Underfill();
  rules.XlaSpill(limits);
}

}  // namespace hlod::tiling
