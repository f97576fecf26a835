#include <string>

#include <doctest/doctest.h>

#include "analysis/diagnostics/rule_ids.h"
#include "tests/analysis/fusion/plans.h"

namespace hlod::test {
namespace {

// The expected times are those that XLA logs for an H100.
constexpr const char* kSineUnderBroadcast = R"(
  x = f32[1024] parameter(0)
  s = f32[1024] sine(x)
  ROOT b = f32[1024,16384] broadcast(s), dimensions={0})";

constexpr const char* kRowSum = R"(
  x = f32[4096,1024] parameter(0)
  y = f32[4096] parameter(1)
  zero = f32[] constant(0)
  r = f32[4096] reduce(x, zero), dimensions={1}, to_apply=sum
)";

constexpr const char* kDiamond = R"(diamond {
  p = f32[256,512] parameter(0)
  z = f32[] constant(0)
  r = f32[256] reduce(p, z), dimensions={1}, to_apply=sum
  b = f32[256,512] broadcast(r), dimensions={0}
  ROOT d = f32[256,512] divide(p, b)
})";

Fused AfterDiamond(const std::string& rest) {
  return OnGpu(R"(
    x = f32[256,512] parameter(0)
    e = f32[256,512] exponential(x)
    t = f32[256,512] fusion(e), kind=kCustom, calls=diamond, backend_config={
      "fusion_backend_config":{"kind":"__triton","block_level_fusion_config":{
        "output_tiles":[{"sizes":["1","512"]}],"num_warps":"1"}}}
  )" + rest,
               kDiamond);
}

TEST_CASE("GPU: elementwise ops, bitcasts and scalar constants make one kernel") {
  const Fused fused = OnGpu(R"(
    x = f32[64,64] parameter(0)
    c = f32[] constant(2)
    b = f32[64,64] broadcast(c), dimensions={}
    m = f32[64,64] multiply(x, b)
    f = f32[4096] bitcast(m)
    ROOT n = f32[4096] negate(f))");
  CHECK(fused.Kernels() == "c b m f n");
  CHECK(fused.plan().kernels().front().kind == FusionKind::kLoop);
}

TEST_CASE("GPU: recomputation is priced as XLA prices it") {
  const Fused fused = OnGpu(kSineUnderBroadcast);
  CHECK(fused.Outcome("s", "b") == "not-profitable");
  CHECK(fused.Edge("s", "b").refusal->amount == doctest::Approx(242.270).epsilon(1e-4));
  CHECK(fused.Reason("s", "b") ==
        "XLA prices it at 242 us fused against 23.26 us apart, from recomputing it");
}

TEST_CASE("GPU: a tiled transpose is not given up for a strided read") {
  const Fused fused = OnGpu(R"(
    x = f32[4096,4096] parameter(0)
    t = f32[4096,4096] transpose(x), dimensions={1,0}
    ROOT s = f32[2048,4096] slice(t), slice={[0:2048], [0:4096]})");
  const fusion::Refusal& refusal = *fused.Edge("t", "s").refusal;
  CHECK(refusal.variant == fusion::Variant::kUncoalesced);
  CHECK(refusal.amount == doctest::Approx(171.158).epsilon(1e-4));
  CHECK(refusal.limit == doctest::Approx(62.056).epsilon(1e-4));
}

TEST_CASE("GPU: only one-operand ops follow a reduction") {
  const std::string sum = kRowSum;
  const Fused unary = OnGpu(sum + "ROOT n = f32[4096] negate(r)");
  CHECK(unary.Kernels() == "zero r n");
  CHECK(unary.plan().kernels().front().kind == FusionKind::kInput);
  const Fused binary = OnGpu(sum + "ROOT a = f32[4096] add(r, y)");
  CHECK(binary.Outcome("r", "a") == "reduce-epilogue");
  CHECK(binary.Edge("r", "a").refusal->amount == 1024);
  CHECK(OnGpu(sum + "ROOT s = f32[] reduce(r, zero), dimensions={0}, to_apply=sum")
            .Outcome("r", "s") == "reduce-into-reduce");
}

TEST_CASE("GPU: a normalisation says why it is no Triton kernel") {
  const Fused columns = OnGpu(R"(
    x = f32[4096,1024] parameter(0)
    zero = f32[] constant(0)
    r = f32[1024] reduce(x, zero), dimensions={0}, to_apply=sum
    b = f32[4096,1024] broadcast(r), dimensions={1}
    ROOT d = f32[4096,1024] divide(x, b))");
  CHECK(columns.Edge("r", "b").refusal->detail == Rule::kDiamondNotLastDim);
  const Fused reused = OnGpu(std::string(kRowSum) + R"(
    b = f32[4096,1024] broadcast(r), dimensions={0}
    d = f32[4096,1024] divide(x, b)
    ROOT t = (f32[4096,1024], f32[4096]) tuple(d, r))");
  CHECK(reused.Edge("r", "b").refusal->detail == Rule::kDiamondReduceReused);
}

TEST_CASE("GPU: one user that refuses keeps the producer from all") {
  const Fused fused = OnGpu(R"(
    x = f32[4096] parameter(0)
    e = f32[4096] exponential(x)
    n = f32[4096] negate(e)
    ROOT t = (f32[4096], f32[4096]) tuple(e, n))");
  CHECK(fused.Outcome("e", "t") == "consumer-not-fusible");
  CHECK(fused.Outcome("e", "n") == "other-user-blocks");
  CHECK(fused.Reason("e", "n") ==
        "it is also used by %t, where a tuple takes its inputs from memory (consumer-not-fusible)");
}

TEST_CASE("GPU: a bitcast passes on the refusal of its user") {
  const Fused fused = OnGpu(R"(
    x = f32[64,64] parameter(0)
    e = f32[64,64] exponential(x)
    f = f32[4096] bitcast(e)
    o = f32[4096] opt-barrier(f)
    ROOT n = f32[4096] negate(o))");
  CHECK(fused.Outcome("e", "f") == "only-bitcast-users");
  CHECK(fused.Edge("e", "f").refusal->cause == Rule::kConsumerNotFusible);
  CHECK(fused.Outcome("o", "n") == "producer-not-fusible");
}

TEST_CASE("GPU: a scatter takes its updates, but not its target or its users") {
  const Fused fused = OnGpu(R"(
    x = f32[64] parameter(0)
    i = s32[64,1] parameter(1)
    u = f32[64] parameter(2)
    target = f32[64] negate(x)
    updates = f32[64] abs(u)
    s = f32[64] scatter(target, i, updates), update_window_dims={}, inserted_window_dims={0},
      scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
    ROOT n = f32[64] negate(s))");
  CHECK(fused.Kernels() == "updates s");
  CHECK(fused.Outcome("target", "s") == "scatter-in-place-operand");
  CHECK(fused.Outcome("s", "n") == "scatter-output");
}

TEST_CASE("GPU: layers alike in all but their indices get their own in-place verdicts") {
  const Fused fused = OnGpu(R"(
    x = f32[4096] parameter(0)
    y = f32[4096] parameter(1)
    one = s32[] constant(1)
    same = s32[] constant(1)
    two = s32[] constant(2)
    a = f32[64] dynamic-slice(x, one), dynamic_slice_sizes={64}
    p = f32[4096] dynamic-update-slice(x, a, same)
    b = f32[64] dynamic-slice(y, one), dynamic_slice_sizes={64}
    q = f32[4096] dynamic-update-slice(y, b, two)
    ROOT t = (f32[4096], f32[4096]) tuple(p, q))");
  CHECK(fused.Outcome("a", "p") == "fused");
  CHECK(fused.Outcome("b", "q") == "in-place-conflict");
  CHECK(fused.Edge("b", "q").refusal->detail == Rule::kInPlaceSliceIndex);
}

TEST_CASE("GPU: no kernel passes the budget of operands") {
  const Fused fused =
      OnGpu("t0 = f32[4096] parameter(0)\n" +
            Repeated(120, "p# = f32[4096] parameter(#)\n t# = f32[4096] add(t@, p#)"));
  int refusals = 0;
  for (const fusion::Edge& edge : fused.plan().edges()) {
    if (edge.fused) continue;
    ++refusals;
    CHECK(edge.refusal->rule == Rule::kTooManyOperands);
    CHECK(edge.refusal->amount > 96);
  }
  CHECK(refusals == 1);
}

TEST_CASE("GPU: a Triton fusion grows over what Triton supports") {
  const Fused grown = AfterDiamond("ROOT n = f32[256,512] negate(t)");
  CHECK(grown.Kernels() == "e t n");
  CHECK(grown.plan().kernels().front().kind == FusionKind::kCustom);
  CHECK(grown.plan().kernels().front().tile.back() == 512);
  CHECK(AfterDiamond("ROOT n = f32[256,512] reverse(t), dimensions={1}").Outcome("t", "n") ==
        "triton-unsupported-op");
}

TEST_CASE("GPU: thousands of users of one value stay within the limit on work") {
  const Fused fused = OnGpu(
      "o0 = f32[4096] parameter(0)\n c = f32[] parameter(1)\n"
      "b = f32[4096] broadcast(c), dimensions={}\n" +
      Repeated(5000, R"(m# = f32[4096] multiply(o@, b)
                        e# = f32[4096] exponential(m#)
                        o# = f32[4096] opt-barrier(e#))"));
  CHECK(fused.plan().kernels().size() == 5000);
  CHECK(fused.plan().KernelsOf(fused.hlo().Id("b")).size() == 5000);
}

}  // namespace
}  // namespace hlod::test
