#include <doctest/doctest.h>

#include "tests/analysis/findings/fired.h"

namespace hlod::test {
namespace {

std::string ReduceOver(const std::string& name, const std::string& dimensions) {
  return name + " = reduce(x, zero), dimensions={" + dimensions + "}, to_apply=sum\n";
}

TEST_CASE("oversized-fusion") {
  const std::string two = ReduceOver("a", "0") + ReduceOver("b", "0");
  CHECK(Fired("oversized-fusion",
              FusionOver("BIG", two + ReduceOver("c", "0") + "t = tuple(a, b, c)", "kInput")) ==
        "warning at f");
  CHECK(Fired("oversized-fusion", FusionOver("BIG", two + "t = tuple(a, b)", "kInput")).empty());
}

TEST_CASE("serial-reduction") {
  const std::string rows = ReduceOver("r", "1");
  CHECK(Fired("serial-reduction", FusionOver("f32[64,16384]", rows + "m = multiply(r, r)")) ==
        "warning at f");
  CHECK(Fired("serial-reduction", FusionOver("f32[8,512,8,512]", ReduceOver("r", "1,3"))) ==
        "warning at f");
  CHECK(Fired("serial-reduction", FusionOver("f32[64,16384]", rows + "m = sqrt(r)", "kInput"))
            .empty());
  CHECK(Fired("serial-reduction", FusionOver("f32[1000000,24]", rows)).empty());
}

TEST_CASE("low-parallelism-reduction") {
  const auto fired = [](const std::string& shape) {
    const std::string body = "a = power(x, x)  r = reduce(a, zero), dimensions={0}, to_apply=sum";
    return Fired("low-parallelism-reduction", FusionOver(shape, body, "kInput"));
  };
  CHECK(fired("f32[4096,1024]") == "info at f");
  CHECK(fired("f32[4096,16384]").empty());
  CHECK(fired("f32[1024,96]").empty());
}

TEST_CASE("unsplit-reduction") {
  const auto fired = [](const std::string& shape) {
    return Fired("unsplit-reduction", FusionOver(shape, ReduceOver("r", "1"), "kInput"));
  };
  CHECK(fired("f32[2,16385]") == "warning at f");
  CHECK(fired("f32[2,16384]").empty());
}

}  // namespace
}  // namespace hlod::test
