#include <doctest/doctest.h>

#include "tests/analysis/findings/fired.h"

namespace hlod::test {
namespace {

const std::string kAllDevices =
    ", channel_id=1, replica_groups={{0,1,2,3}}, use_global_device_ids=true";
const std::string kAllReduce = "all = BIG all-reduce(x), to_apply=sum" + kAllDevices + "\n";

Hlo OnFourDevices(const std::string& text) {
  return Compiled(text, "h100-sxm", "is_scheduled=true, num_partitions=4");
}

// `collective` makes `all`, of which a fusion takes a slice at `index`.
std::string SlicedAt(const std::string& collective, const std::string& index,
                     const std::string& more = "") {
  return R"(take { a = BIG parameter(0)  i = u32[] parameter(1)
      at = multiply(i, i)
      ROOT s = f32[4096,1024] dynamic-slice(a, at, at), dynamic_slice_sizes={4096,1024} }
    ENTRY e { x = BIG parameter(0)  part = f32[1024,4096] parameter(1)  id = u32[] )" +
         index + "\n" + collective +
         "f = f32[4096,1024] fusion(all, id), kind=kLoop, calls=take\n" + more + "}";
}

TEST_CASE("gather-then-slice") {
  const std::string gather = "all = BIG all-gather(part), dimensions={0}" + kAllDevices + "\n";
  const auto fired = [](const std::string& text) {
    return Fired("gather-then-slice", OnFourDevices(text));
  };
  CHECK(fired(SlicedAt(gather, "partition-id()")) == "warning at all");
  CHECK(fired(SlicedAt("start = (f32[1024,4096], BIG) all-gather-start(part), dimensions={0}" +
                           kAllDevices +
                           "\n whole = BIG all-gather-done(start)  all = negate(whole)\n",
                       "partition-id()")) == "warning at start");
  CHECK(fired(SlicedAt(gather, "parameter(2)")).empty());
  CHECK(fired(SlicedAt(gather, "partition-id()", "n = negate(all)  t = tuple(f, n)")).empty());
}

TEST_CASE("all-reduce-then-slice") {
  const auto fired = [](const std::string& text) {
    return Fired("all-reduce-then-slice", OnFourDevices(text));
  };
  CHECK(fired(SlicedAt(kAllReduce, "partition-id()")) == "info at all");
  CHECK(fired(SlicedAt(kAllReduce, "partition-id()", "t = tuple(f, all)")).empty());
}

TEST_CASE("all-reduce-in-loop") {
  const auto fired = [](const std::string& rest, int trips = 8) {
    const std::string body =
        "g = BIG iota(), iota_dimension=0\n all = BIG all-reduce(g), to_apply=sum" + kAllDevices +
        "\n" + rest;
    return Fired("all-reduce-in-loop", OnFourDevices(LoopOver("BIG", body, trips)));
  };
  CHECK(fired("next = add(x, all)") == "warning at all");
  CHECK(fired("next = add(x, all)", 1).empty());
  CHECK(fired("next = multiply(x, all)").empty());
  CHECK(fired("next = add(x, all)  seen = f32[] custom-call(next), OPAQUE").empty());
  CHECK(fired("next = add(x, all)  seen = f32[] custom-call(x), OPAQUE").empty());
}

TEST_CASE("exposed-collective") {
  const std::string start = "start = BIG all-reduce-start(x), to_apply=sum" + kAllDevices + "\n";
  const std::string done = "all = BIG all-reduce-done(start)\n";
  const std::string work = "other = tanh(y)\n";
  const auto fired = [](const std::string& lines) {
    return Fired(
        "exposed-collective",
        OnFourDevices("ENTRY e { x = BIG parameter(0)  y = f32[64,4096,4096] parameter(1)\n" +
                      lines + "ROOT t = tuple(all, other) }"));
  };
  CHECK(fired(kAllReduce + work) == "warning at all");
  CHECK(fired(start + done + work) == "warning at start");
  CHECK(fired(start + work + done).empty());
  CHECK(fired(start + done + "other = tanh(all)\n").empty());
}

}  // namespace
}  // namespace hlod::test
