#include "analysis/reduction/launch.h"

#include <algorithm>
#include <bit>

#include <llvm/Support/MathExtras.h>

namespace hlod::reduction {
namespace {

constexpr int64_t kTargetThreads = 256;
constexpr int64_t kMaxThreads = 1024;

int64_t BlocksFor(int64_t items, int64_t per_block) {
  return llvm::divideCeilSigned(items, per_block);
}

int VectorWidth(int64_t extent, int64_t threads, const LaunchContext& context) {
  if (extent % 2 != 0 || extent < 2 * threads) return 1;
  if (context.input_bits >= 64 || context.reads_complex) return 1;
  return context.input_bits < 32 && extent % 4 == 0 && extent >= 4 * threads ? 4 : 2;
}

// Several short rows share a warp.
std::optional<ReductionLaunch> MultiRowLaunch(int64_t height, int64_t width,
                                              const LaunchContext& context) {
  if (context.lone_variadic || !std::has_single_bit(static_cast<uint64_t>(width))) {
    return std::nullopt;
  }
  const auto [narrow, wide] = std::minmax(context.input_bits, context.output_bits);
  int64_t vector = std::min<int64_t>(width, 64 / narrow);
  if (wide >= 32) vector = std::min<int64_t>(vector, 128 / wide);
  // Six-bit types would give a width that does not divide the row.
  vector = std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(vector, 1)));

  while (width <= context.warp_size * vector) {
    const int64_t rows = std::min(height, kTargetThreads * vector / width);
    const int64_t blocks = BlocksFor(height, rows);
    if (vector == 1 || blocks >= context.cores) {
      return ReductionLaunch{Strategy::kMultiRow, blocks, rows * width / vector,
                             static_cast<int>(vector)};
    }
    vector /= 2;
  }
  return std::nullopt;
}

ReductionLaunch RowLaunch(const Reduction& reduction, const LaunchContext& context) {
  const auto [batch, height, width] = reduction.dims;
  if (const auto launch = MultiRowLaunch(height, width, context)) return *launch;
  const int64_t warps = BlocksFor(width, reduction.tiling[2] * context.warp_size);
  const int64_t threads = std::min(kMaxThreads, warps * context.warp_size);
  const int64_t rows = std::clamp<int64_t>(kTargetThreads / threads, 1, height);
  return {Strategy::kRow, BlocksFor(height, rows), rows * threads,
          VectorWidth(width, threads, context)};
}

ReductionLaunch ColumnLaunch(const Reduction& reduction, const LaunchContext& context) {
  const auto [batch, height, width] = reduction.dims;
  if (context.warp_size % width == 0) {
    int vector = VectorWidth(height * width, context.warp_size, context);
    while (vector > 1 && vector > width / 4) vector /= 2;
    return {Strategy::kSmallColumn, batch, std::min<int64_t>(4, width) * context.warp_size, vector};
  }
  const int vector = VectorWidth(width, 32, context);
  return {Strategy::kColumn, batch * BlocksFor(width, 32 * vector), kMaxThreads, vector};
}

}  // namespace

std::string_view NameOf(Strategy strategy) {
  constexpr std::array<std::string_view, 4> kNames = {"row", "multi-row", "column", "small-column"};
  return kNames[static_cast<int>(strategy)];
}

ReductionLaunch LaunchOf(const Reduction& reduction, const LaunchContext& context) {
  return reduction.kind == Kind::kRow ? RowLaunch(reduction, context)
                                      : ColumnLaunch(reduction, context);
}

}  // namespace hlod::reduction
