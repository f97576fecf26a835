#include "analysis/alias/in_place.h"

#include <string>

#include <doctest/doctest.h>

#include "tests/support/hlo.h"

namespace hlod::alias {
namespace {

// `update` defines `u`, an f32[4] that is written into `x` at `i`.
bool WritesOnlyWindow(const std::string& update) {
  const test::Hlo hlo(R"(body {
    x = f32[64] parameter(0)  i = s32[] parameter(1)
    )" + update + R"(
    ROOT d = f32[64] dynamic-update-slice(x, u, i)
  }
  ENTRY e {
    a = f32[64] parameter(0)  b = s32[] parameter(1)
    ROOT f = f32[64] fusion(a, b), kind=kLoop, calls=body
  })");
  return UpdatesOnlyWindows(KernelView::Of(hlo.module(), hlo.Id("f")));
}

TEST_CASE("an update stays in place unless its target is read elsewhere") {
  CHECK(WritesOnlyWindow("u = f32[4] iota(), iota_dimension=0"));
  CHECK(WritesOnlyWindow("u = f32[4] dynamic-slice(x, i), dynamic_slice_sizes={4}"));
  CHECK_FALSE(
      WritesOnlyWindow("j = negate(i)  u = f32[4] dynamic-slice(x, j), dynamic_slice_sizes={4}"));
  CHECK_FALSE(WritesOnlyWindow("u = f32[4] slice(x), slice={[0:4]}"));
}

TEST_CASE("a fusion's output is paired through tuples, bitcasts and nested fusions") {
  const test::Hlo hlo(R"(inner {
    x = f32[64] parameter(0)  u = f32[4] parameter(1)  i = s32[] constant(0)
    ROOT d = f32[64] dynamic-update-slice(x, u, i)
  }
  outer {
    u = f32[4] parameter(0)  x = f32[8,8] parameter(1)
    flat = f32[64] bitcast(x)
    d = f32[64] fusion(flat, u), kind=kLoop, calls=inner
    back = f32[8,8] bitcast(d)
    n = f32[4] negate(u)
    ROOT t = (f32[4], f32[8,8]) tuple(n, back)
  }
  ENTRY e {
    a = f32[4] parameter(0)  b = f32[8,8] parameter(1)
    f = (f32[4], f32[8,8]) fusion(a, b), kind=kLoop, calls=outer
    call = f32[8,8] custom-call(a, b), custom_call_target="t",
      output_to_operand_aliasing={{}: (1, {})}
    plain = f32[4] copy(a)
  })");
  const std::vector<BufferAlias> pairs = InPlacePairsOf(hlo.module(), hlo["f"]);
  REQUIRE(pairs.size() == 1);
  CHECK(pairs[0].output == ShapeIndex{1});
  CHECK(pairs[0].operand == 1);
  CHECK(InPlacePairsOf(hlo.module(), hlo["call"]).at(0).operand == 1);
  CHECK(InPlacePairsOf(hlo.module(), hlo["plain"]).empty());
}

}  // namespace
}  // namespace hlod::alias
