#include "analysis/ir/origin.h"

#include <doctest/doctest.h>

#include "tests/support/hlo.h"

namespace hlod {
namespace {

TEST_CASE("an origin is an instruction's own, else a member's, else a neighbour's") {
  const test::Hlo hlo(R"(
    body {
      p = f32[4] parameter(0)
      n = negate(p), metadata={source_file="/a/m.py" source_line=7}
      r = abs(n), metadata={source_file="/a/m.py" source_line=2}
    }
    ENTRY main {
      x = f32[4] parameter(0), metadata={op_name="x"}
      far = copy(x)
      near = copy(far)
      own = abs(near), metadata={op_name="f/abs" source_file="C:\\a\\m.py" source_line=1}
      fused = f32[4] fusion(own), kind=kLoop, calls=body
      alone = copy(x)
      ROOT t = tuple(fused, alone)
    })");
  const auto origin = [&](const char* name) {
    return OriginOf(hlo.module(), hlo.facts().uses(), hlo.facts().frames(), hlo.Id(name));
  };
  CHECK(FileAndLine(origin("own").stack.at(0)) == "m.py:1");
  CHECK(origin("fused").stack.at(0).line == 2);
  CHECK_FALSE(origin("fused").inferred);
  CHECK(origin("far").op_name == "f/abs");
  CHECK(origin("far").inferred);
  CHECK(origin("alone").stack.empty());
  CHECK(origin("alone").op_name.empty());
  CHECK(MemberLinesOf(hlo.module(), hlo.facts().frames(), hlo.Id("fused")).size() == 2);
}

TEST_CASE("a call lends its stack, and its name to names that are relative") {
  const test::Hlo hlo(R"hlo(
    inner {
      p = f32[4] parameter(0)
      relative = negate(p), metadata={op_name="neg"}
      absolute = abs(relative), metadata={op_name="jit(f)/jit(g)/abs"}
    }
    ENTRY main {
      x = f32[4] parameter(0)
      c = call(x), to_apply=inner,
          metadata={op_name="jit(f)/jit(g)" source_file="m.py" source_line=5}
    })hlo");
  const auto origin = [&](const char* name) {
    return OriginOf(hlo.module(), hlo.facts().uses(), hlo.facts().frames(), hlo.Id(name));
  };
  CHECK(origin("relative").op_name == "jit(f)/jit(g)/neg");
  CHECK(origin("relative").stack.at(0).line == 5);
  CHECK(origin("absolute").op_name == "jit(f)/jit(g)/abs");
}

TEST_CASE("the user's frame is the innermost outside installed packages") {
  std::vector<SourceFrame> stack = {{.file = "/v/site-packages/flax/linear.py"}, {.file = "m.py"}};
  CHECK(UserFrameOf(stack)->file == "m.py");
  stack.pop_back();
  CHECK(UserFrameOf(stack) == stack.data());
}

}  // namespace
}  // namespace hlod
