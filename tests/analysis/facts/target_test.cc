#include "analysis/facts/target.h"

#include <doctest/doctest.h>

#include "analysis/facts/timing.h"
#include "tests/support/hlo.h"

namespace hlod {
namespace {

constexpr char kLoneNegate[] =
    "ENTRY e { p = f32[1024] parameter(0) ROOT n = f32[1024] negate(p) }";

Target TargetWith(Options options) {
  return TargetOf(test::Hlo(kLoneNegate, std::move(options)).facts());
}

TEST_CASE("text with no backend assumes an H100, and says so") {
  const Target target = TargetWith({});
  CHECK(target.Label() == "H100 SXM (assumed)");
  CHECK(target.backend == Backend::kUnknown);
}

TEST_CASE("a dump's name gives the architecture") {
  const auto id_for = [](const char* name) { return TargetWith({.file_name = name}).device->id; };
  CHECK(id_for("module_0001.f.sm_8.0_gpu_after_optimizations.txt") == "a100-80");
  CHECK(id_for("module_0001.f.sm_10.0a_gpu_after_optimizations.txt") == "b200");
  CHECK(id_for("module_0001.f.gfx942_gpu_after_optimizations.txt") == "mi200");
  CHECK(id_for("module_0001.f.cpu_after_optimizations.txt") == "cpu");
}

TEST_CASE("a chosen device wins over the dump's, which wins over the name") {
  Options options = {.file_name = "module_0001.f.sm_8.0_gpu_after_optimizations.txt",
                     .dump_target = target::FindDevice("h200")};
  CHECK(TargetWith(options).Label() == "H200");
  options.target = target::FindDevice("cpu");
  CHECK(TargetWith(options).backend == Backend::kCpu);
}

TEST_CASE("settings change the CPU and the network") {
  Options options = {.target = target::FindDevice("cpu")};
  options.cpu.cores = 64;
  options.network.gpus_per_node = 4;
  const Target target = TargetWith(options);
  CHECK(target.device->scalar_flops() == 64 * 3e9 * 32);
  CHECK(target.device->links.gpus_per_node == 4);
  CHECK(target.device->fingerprint != options.target->fingerprint);
}

TEST_CASE("a TPU dump has no times") {
  const test::Hlo hlo(R"(HloModule m, is_scheduled=true
ENTRY e {
  p = f32[8,128]{1,0:T(8,128)} parameter(0)
  ROOT n = f32[8,128]{1,0:T(8,128)} negate(p)
})");
  CHECK(TargetOf(hlo.facts()).Label() == "TPU");
  CHECK_FALSE(TimingOf(hlo.facts()).available);
  CHECK_FALSE(KernelTimeOf(hlo.facts(), hlo.Id("n")));
}

}  // namespace
}  // namespace hlod
