#include <doctest/doctest.h>

#include "tests/analysis/findings/fired.h"

namespace hlod::test {
namespace {

TEST_CASE("scatter-loop") {
  const std::string from_scatter = R"x(, metadata={op_name="jit(f)/scatter-add"})x";
  const Hlo hlo = Compiled(LoopOver("f32[8]", "next = negate(x)", 16384, from_scatter));
  CHECK(Fired("scatter-loop", hlo) == "warning at w");
  CHECK(Fired("launch-bound-loop", hlo).empty());
  CHECK(Fired("scatter-loop", LoopOver("f32[8]", "next = negate(x)", 63, from_scatter)).empty());
  CHECK(Fired("scatter-loop", LoopOver("f32[8]", "next = negate(x)", 16384,
                                       R"x(, metadata={op_name="jit(scatter)/while"})x"))
            .empty());
}

TEST_CASE("launch-bound-loop") {
  CHECK(Fired("launch-bound-loop", LoopOver("f32[8]", "next = negate(x)", 100)) == "warning at w");
  CHECK(Fired("launch-bound-loop", LoopOver("f32[8]", "next = negate(x)", 99)).empty());
  CHECK(Fired("launch-bound-loop", LoopOver("BIG", "next = negate(x)", 100)).empty());
  CHECK(Fired("launch-bound-loop", LoopOver("f32[8]", "next = negate(x)", -1)).empty());
}

TEST_CASE("host-callback") {
  const std::string call =
      R"(next = f32[] custom-call(x), custom_call_target="xla_ffi_python_gpu_callback")";
  CHECK(Fired("host-callback", LoopOver("f32[]", call, 3)) == "warning at next");
  CHECK(Fired("host-callback", "ENTRY e { x = f32[] parameter(0)\n" + call + " }") ==
        "info at next");
  CHECK(
      Fired("host-callback", LoopOver("f32[]", "next = f32[] custom-call(x), OPAQUE", 3)).empty());
}

}  // namespace
}  // namespace hlod::test
