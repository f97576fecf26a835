#include "tools/fit/solver.h"

#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <doctest/doctest.h>

#include "tools/fit/accuracy.h"

namespace hlod::fit {
namespace {

// Copies of 64 MiB and up, on a card that takes `us_per_mib` for each.
std::vector<Sample> TimedCopies(double us_per_mib) {
  std::string lines;
  for (int mib = 64; mib <= 2048; mib += 64) {
    lines += absl::StrFormat(
        R"({"id": "copy%d", "hlo": "ENTRY e { p = s8[%d,1048576] parameter(0) ROOT c = copy(p) }",)"
        R"( "kernels": [{"instruction": "c", "measured_us": %f}]})"
        "\n",
        mib, mib, us_per_mib * mib);
  }
  std::vector<Sample> samples;
  int without_model = 0;
  REQUIRE(ReadSamples(lines, *target::DefaultGpu(), samples, without_model).ok());
  REQUIRE(samples.size() == 32);
  return samples;
}

TEST_CASE("a fit learns a slower memory, and leaves alone what the data does not touch") {
  const std::vector<Sample> samples = TimedCopies(1.5);
  std::vector<const Sample*> all;
  all.reserve(samples.size());
  for (const Sample& sample : samples) all.push_back(&sample);
  const target::ModelConstants fitted = Fit(all, *target::DefaultGpu());
  CHECK(Estimate(samples[16], *target::DefaultGpu(), fitted).us ==
        doctest::Approx(samples[16].measured_us).epsilon(0.03));
  CHECK(fitted.gemm_share == target::ModelConstants().gemm_share);
}

TEST_CASE("a held-out program has no say in its own estimate") {
  std::vector<Sample> samples = TimedCopies(1.5);
  const double before = CrossValidate(samples, *target::DefaultGpu(), 2)[5];
  samples[5].measured_us *= 10;
  CHECK(CrossValidate(samples, *target::DefaultGpu(), 2)[5] == before);
}

TEST_CASE("half and double are equally wrong") {
  CHECK(ErrorPercent(1, 2) == 100);
  CHECK(ErrorPercent(2, 1) == 100);
}

TEST_CASE("a bad line of measurements is named") {
  std::vector<Sample> samples;
  int without_model = 0;
  const absl::Status status =
      ReadSamples("\n{\"kernels\": []}", *target::DefaultGpu(), samples, without_model);
  CHECK(status.message().find("line 2") != absl::string_view::npos);
}

}  // namespace
}  // namespace hlod::fit
