#include "daemon/calibrate/results.h"

#include <doctest/doctest.h>

#include "tests/support/hlo.h"

namespace hlod::calibrate {
namespace {

TEST_CASE("the file that is written is the stored one of version 1") {
  const Results results = {
      .card = {"Made-up test card", 8, 9, 100, 2.5, 1e12, int64_t{24} << 30, 64 << 20, 32, 1024,
               1536, 24, 49152, 101376, 102400, 65536, 65536},
      .measured = {{"launch_period_us", 2.5},
                   {"dram_bytes_per_s", 900e9},
                   {"l2_bytes_per_s", 4e12},
                   {"vector_f32_flops", 60e12},
                   {"vector_f64_flops", 1e12},
                   {"special_ops_per_s", 3.9e12}},
      .gemm_flops = {{"f16", 160e12},
                     {"bf16", 150e12},
                     {"tf32", 70e12},
                     {"f8", 300e12},
                     {"s8", 500e12},
                     {"f64", 0.95e12}}};
  CHECK(CalibrationFile(results) == test::ReadTestFile("tests/data/target/calibration-v1.json"));
}

}  // namespace
}  // namespace hlod::calibrate
