#include "analysis/latency/model/walk.h"

#include <string>

#include <doctest/doctest.h>

#include "tests/support/hlo.h"

namespace hlod::latency::model {
namespace {

// How `r`, gone through in order, visits its first operand.
Walk WalkUnder(const std::string& instructions) {
  const test::Hlo hlo(
      "add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT s = add(a, b) }\n"
      "ENTRY e { p = f32[64,128] parameter(0) z = f32[] constant(0)\n" +
      instructions + " }");
  return WalkOfOperand(hlo.module(), hlo["r"], 0, Walk::Linear(hlo["r"].shape()));
}

TEST_CASE("operations change the strides of a walk") {
  CHECK(WalkUnder("r = f32[64,128] negate(p)").across == Axes{{8192, 1}});
  CHECK(WalkUnder("r = f32[128,64] transpose(p), dimensions={1,0}").across ==
        Axes{{64, 128}, {128, 1}});
  CHECK(WalkUnder("r = f32[64,128]{0,1} copy(p)").across == Axes{{64, 128}, {128, 1}});
  CHECK(WalkUnder("r = f32[3,64,128,5] broadcast(p), dimensions={1,2}").across ==
        Axes{{5, 0}, {8192, 1}, {3, 0}});
  CHECK(WalkUnder("r = f32[64,16] slice(p), slice={[0:64],[4:36:2]}").across ==
        Axes{{16, 2}, {64, 128}});
  CHECK(WalkUnder("r = f32[64,256] concatenate(p, p), dimensions={1}").across == Axes{{8192, 1}});
}

TEST_CASE("a fused reduce is a loop inside each thread") {
  const Walk walk = WalkUnder("r = f32[64] reduce(p, z), dimensions={1}, to_apply=add");
  CHECK(walk.across == Axes{{64, 128}});
  CHECK(walk.within == Axes{{128, 1}});
}

TEST_CASE("a gather's rows are contiguous and its batch is scattered") {
  const Walk walk = WalkUnder(R"(i = s32[10,1] parameter(1)
      r = f32[10,128] gather(p, i), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0},
          index_vector_dim=1, slice_sizes={1,128})");
  CHECK(walk.across == Axes{{128, 1}, {10, Axis::kScattered}});
  CHECK(walk.indirections == 1);
}

TEST_CASE("a footprint counts whole sectors, and each only once") {
  CHECK(FootprintOf({{32, 1}}, 4, 32).bytes() == 128);
  CHECK(FootprintOf({{32, 2}}, 4, 32).bytes() == 256);
  CHECK(FootprintOf({{32, 1000}}, 4, 32).bytes() == 1024);
  CHECK(FootprintOf({{32, 0}}, 4, 32).bytes() == 32);
  CHECK(FootprintOf({{64, 128}, {128, 1}}, 4, 32).runs == 1);
}

}  // namespace
}  // namespace hlod::latency::model
