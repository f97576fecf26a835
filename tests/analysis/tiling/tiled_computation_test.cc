#include "analysis/tiling/tiled_computation.h"

#include <doctest/doctest.h>

#include "analysis/tiling/tile_limits.h"
#include "tests/support/evaluate_map.h"
#include "tests/support/hlo.h"
#include "tests/support/triton.h"

namespace hlod::tiling {
namespace {

struct Tiler {
  explicit Tiler(const std::string& text) : hlo(text) {}
  explicit Tiler(const std::vector<std::string>& body) : Tiler(test::TritonModule(body, "{}")) {}

  TiledComputation Tile(const Dims& parameters, OffsetMaps offsets = OffsetMaps::kAll) const {
    REQUIRE_FALSE(kernel.obstacle);
    return TiledComputation::Create(kernel, parameters, offsets).value();
  }

  // Each tile of an instruction, as sizes, strides and offsets.
  std::vector<std::string> TilesOf(std::string_view name, const Dims& parameters) const {
    std::vector<std::string> tiles;
    for (const TiledInstruction& tiled : Tile(parameters).instructions) {
      if (tiled.instruction().name() != name) continue;
      tiles.push_back(absl::StrJoin(tiled.tile().sizes, "x") + " by " +
                      absl::StrJoin(tiled.tile().strides, ",") + " at " +
                      indexing::FormatMap((*tiled.offsets())->map, "b"));
    }
    return tiles;
  }

  test::Hlo hlo;
  KernelView view = KernelView::Of(hlo.module(), hlo.Id("fusion"));
  KernelGraph graph{view};
  SymbolicKernel kernel{graph};
};

using Tiles = std::vector<std::string>;

TEST_CASE("an input read in two ways has two tiles, until they coincide") {
  const Tiler tiler(test::Centering(10, 100));
  CHECK(tiler.Tile({4, 32}).blocks == 12);
  CHECK(tiler.TilesOf("x", {4, 32}) == Tiles{"4x32 by 1,1 at (b) -> ((b / 4) * 4, (b mod 4) * 32)",
                                             "4x100 by 1,1 at (b) -> ((b / 4) * 4, 0)"});
  CHECK(tiler.TilesOf("x", {4, 100}) == Tiles{"4x100 by 1,1 at (b) -> (b * 4, 0)"});
  CHECK(tiler.Tile({4, 100}, OffsetMaps::kNeeded).instructions.size() == 5);
}

TEST_CASE("tiles of equal size at different offsets stay apart") {
  const Tiler tiler(
      {"x = f32[20,100] parameter(0)", "a = f32[20,30] slice(x), slice={[0:20],[5:95:3]}",
       "b = f32[20,30] slice(x), slice={[0:20],[6:96:3]}", "r = f32[20,30] add(a, b)"});
  CHECK(tiler.TilesOf("x", {4, 8}) ==
        Tiles{"4x8 by 1,3 at (b) -> ((b / 4) * 4, (b mod 4) * 24 + 6)",
              "4x8 by 1,3 at (b) -> ((b / 4) * 4, (b mod 4) * 24 + 5)"});
  CHECK(tiler.Tile({4, 8}, OffsetMaps::kNeeded).instructions.size() == 5);
}

TEST_CASE("a dot's operands are tiled in its loop") {
  const Tiler tiler(test::MatrixProduct("bf16", 64, ""));
  const Dims parameters = {32, 64, 16};
  CHECK(tiler.TilesOf("a", parameters) ==
        Tiles{"32x16 by 1,1 at (b) -> ((b / 4) * 32, (b mod 4) * 16)"});
  const TiledKernel tiled = tiler.Tile(parameters).Summarize(tiler.kernel, parameters);
  REQUIRE(tiled.dots.size() == 1);
  const TiledDot& dot = tiled.dots.front();
  CHECK(Dims{dot.m, dot.n, dot.k, dot.trips} == Dims{32, 64, 16, 4});
  CHECK(tiled.nodes[dot.rhs].runs_per_block == 4);
}

TEST_CASE("the printed form lists operands and runtime variables") {
  const Tiler tiler({"x = f32[64] parameter(0)", "i = s32[] parameter(1)", "y = f32[64] negate(x)",
                     "r = f32[16] dynamic-slice(y, i), dynamic_slice_sizes={16}"});
  const TiledComputation computation = tiler.Tile({4});
  const auto& all = computation.instructions;
  CHECK(all[all.back().tile().operands.front()].ToString(all) ==
        "hlo: %y\ntile_sizes: [4]\ntile_strides: [1]\n"
        "tile_offsets_indexing: (b){rt0} -> (b * 4 + rt0)\noperands: %x\nruntime variables: %i\n");
}

TEST_CASE("offset maps are computed only on demand") {
  const Tiler tiler(test::Centering(10, 100));
  const TiledComputation computation = tiler.Tile({4, 32}, OffsetMaps::kNeeded);
  CHECK(absl::IsFailedPrecondition(computation.instructions.back().offsets().status()));
}

TEST_CASE("a tiled instruction must fit its shape and its offset map") {
  const Tiler tiler(test::Centering(10, 100));
  const auto create = [&](const Dims& sizes, const Dims& strides, const Dims& domain,
                          size_t results, const std::vector<int>& runtimes) {
    mlir::MLIRContext* context = tiler.kernel.context.get();
    const indexing::Exprs zeros(results, mlir::getAffineConstantExpr(0, context));
    const auto offsets = std::make_shared<TiledInstruction::Offsets>(
        TiledInstruction::Offsets{indexing::IndexingMap::Over(context, domain, zeros), runtimes});
    return TiledInstruction::Create(tiler.hlo["x"], {.sizes = sizes, .strides = strides}, 0,
                                    offsets)
        .ok();
  };
  CHECK(create({1, 1}, {1, 1}, {4}, 2, {}));
  CHECK_FALSE(create({1}, {1, 1}, {4}, 2, {}));
  CHECK_FALSE(create({1, 1}, {1}, {4}, 2, {}));
  CHECK_FALSE(create({1, 1}, {1, 1}, {4, 4}, 2, {}));
  CHECK_FALSE(create({1, 1}, {1, 1}, {4}, 1, {}));
  CHECK_FALSE(create({1, 1}, {1, 1}, {4}, 2, {0}));
}

// The input's elements that one block loads, without those that a mask leaves out.
std::set<test::Index> LoadedBy(const TiledInstruction& load, int64_t block) {
  const test::Index start = *test::ImageOf((*load.offsets())->map, {block}).begin();
  const TiledNode& tile = load.tile();
  std::set<test::Index> loaded;
  for (test::Index index : test::AllIndices({tile.sizes.begin(), tile.sizes.end()})) {
    bool inside = true;
    for (size_t i = 0; i < index.size(); ++i) {
      index[i] = start[i] + index[i] * tile.strides[i];
      inside = inside && index[i] < load.instruction().shape().dims[i];
    }
    if (inside) loaded.insert(index);
  }
  return loaded;
}

TEST_CASE("each block of a random fusion loads what its output tile reads") {
  int checked = 0;
  for (unsigned seed = 0; seed < 600; ++seed) {
    test::RandomChain chain(seed, 1 + seed % 4, /*boxes_only=*/true);
    const Tiler tiler(chain.Text());
    Dims sizes;
    test::Index counts;
    for (int64_t extent : chain.output()) {
      sizes.push_back(std::min<int64_t>(extent, 1 << chain.Between(0, 3)));
      counts.push_back(extent / sizes.back());
    }
    if (tiler.kernel.obstacle || !TileLimits(tiler.kernel, *target::DefaultGpu()).Allow(sizes)) {
      continue;
    }
    INFO(chain.Text(), "tile ", absl::StrJoin(sizes, ","));
    const TiledComputation computation = tiler.Tile(sizes);
    int64_t block = 0;
    for (const test::Index& corner : test::AllIndices(counts)) {
      std::set<test::Index> read;
      for (test::Index index : test::AllIndices({sizes.begin(), sizes.end()})) {
        for (size_t i = 0; i < index.size(); ++i) index[i] += corner[i] * sizes[i];
        read.insert(chain.ReadsOf(index).begin(), chain.ReadsOf(index).end());
      }
      REQUIRE(LoadedBy(computation.instructions.front(), block++) == read);
    }
    CHECK(block == computation.blocks);
    ++checked;
  }
  CHECK(checked > 400);
}

}  // namespace
}  // namespace hlod::tiling
