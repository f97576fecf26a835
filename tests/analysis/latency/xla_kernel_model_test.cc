#include "analysis/latency/xla_kernel_model.h"

#include <string>

#include <doctest/doctest.h>

#include "analysis/latency/xla_op_costs.h"
#include "tests/support/hlo.h"

namespace hlod::latency {
namespace {

// The instructions of a loop fusion of one f32[4096,4096] named `p`.
test::Hlo XlaLoopFusion(const std::string& members, const std::string& shape) {
  return test::Hlo("HloModule m\nbody {\n p = f32[4096,4096] parameter(0)\n" + members +
                   "\n}\nENTRY main {\n x = f32[4096,4096] parameter(0)\n ROOT k = " + shape +
                   " fusion(x), kind=kLoop, calls=body\n}");
}

KernelView XlaViewOf(const test::Hlo& hlo, std::string_view name) {
  return KernelView::Of(hlo.module(), hlo.Id(name));
}

TEST_CASE("XLA's kernel model gives the times that XLA logs for an H100") {
  const test::Hlo hlo(R"(HloModule m
    ENTRY main {
      x = f32[4096,4096] parameter(0)
      v = f32[4096] parameter(1)
      e = f32[4096,4096] exponential(x)
      n = f32[4096,4096] negate(x)
      b = f32[4096,4096] broadcast(v), dimensions={0}
    })");
  const auto time = [&](const char* name) {
    return XlaKernelTime(XlaViewOf(hlo, name), *target::DefaultGpu());
  };
  CHECK(time("e").compute_us == doctest::Approx(19.809).epsilon(1e-4));
  CHECK(time("e").us == doctest::Approx(41.028).epsilon(1e-4));
  CHECK(time("n").us == doctest::Approx(40.075).epsilon(1e-4));
  CHECK(time("b").us == doctest::Approx(21.024).epsilon(1e-4));
}

TEST_CASE("a transpose under the loop emitter makes every read uncoalesced") {
  const test::Hlo hlo = XlaLoopFusion(R"(t = f32[4096,4096] transpose(p), dimensions={1,0}
      ROOT s = f32[2048,4096] slice(t), slice={[0:2048], [0:4096]})",
                                      "f32[2048,4096]");
  const XlaTime time = XlaKernelTime(XlaViewOf(hlo, "k"), *target::DefaultGpu());
  CHECK(!time.coalesced);
  CHECK(time.us == doctest::Approx(170.158).epsilon(1e-4));
}

TEST_CASE("reads at one index count once, and each other index again") {
  const auto costs = [](const std::string& members) {
    const test::Hlo hlo = XlaLoopFusion(members, "f32[4096,4096]");
    return XlaCostsOf(XlaViewOf(hlo, "k"), *target::DefaultGpu());
  };
  const std::string sum = "\n ROOT a = f32[4096,4096] add(q, p)";
  const XlaKernelCosts same = costs("q = f32[4096,4096] multiply(p, p)" + sum);
  CHECK(same.inputs[0].utilization == 1);
  CHECK(same.code_size == 3);
  const XlaKernelCosts other = costs("q = f32[4096,4096] reverse(p), dimensions={0}" + sum);
  CHECK(other.inputs[0].utilization == 2);
  CHECK(other.code_size == 4);
}

TEST_CASE("an op's cost depends on its type and the device's generation") {
  const target::Device& hopper = *target::DefaultGpu();
  CHECK(XlaFlopsPerElement(Opcode::kSine, ElementType::kF32, hopper) == 958);
  CHECK(XlaFlopsPerElement(Opcode::kSine, ElementType::kBF16, hopper) == 3);
  CHECK(XlaDefaultFlopsPerElement(Opcode::kAdd, ElementType::kF64) == 97);
}

}  // namespace
}  // namespace hlod::latency
