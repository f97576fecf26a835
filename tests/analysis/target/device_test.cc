#include "analysis/target/device.h"

#include <set>

#include <doctest/doctest.h>

#include "analysis/target/description.h"

namespace hlod::target {
namespace {

TEST_CASE("every known device is found by its id, is plausible, and has its own fingerprint") {
  std::set<uint64_t> fingerprints;
  for (const auto& device : KnownDevices()) {
    CAPTURE(device->id);
    CHECK(FindDevice(device->id) == device);
    CHECK(fingerprints.insert(device->fingerprint).second);
    if (device->is_gpu()) CHECK(Finish(*device).ok());
  }
  CHECK(FindDevice("h100") == nullptr);
}

TEST_CASE("the H100 has its data sheet's rates") {
  const Device& h100 = *DefaultGpu();
  CHECK(h100.architecture() == "9.0a");
  CHECK(h100.scalar_flops() == doctest::Approx(66.9e12).epsilon(0.001));
  CHECK(h100.MatrixRate(ElementType::kF32) == 495e12);
  CHECK(h100.MatrixRate(ElementType::kF8e5m2) == 1978e12);
  CHECK(h100.MatrixRate(ElementType::kS32) == 0);
}

TEST_CASE("a changed figure changes the fingerprint") {
  Device device = *DefaultGpu();
  device.links.gpus_per_node = 4;
  device.Seal();
  CHECK(device.fingerprint != DefaultGpu()->fingerprint);
}

TEST_CASE("an unknown card borrows from the nearest of its generation") {
  const Device hopper = FromDescription({.name = "NVIDIA GH200",
                                         .architecture = "9.0",
                                         .cores = 132,
                                         .clock_ghz = 0.99,
                                         .memory_bandwidth = 4.9e12});
  CHECK(hopper.id == "h200");
  CHECK(hopper.name == "NVIDIA GH200");
  CHECK(hopper.matrix.bf16 == doctest::Approx(989e12 / 2));
}

}  // namespace
}  // namespace hlod::target
