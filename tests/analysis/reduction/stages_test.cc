#include "analysis/reduction/stages.h"

#include <random>
#include <string>

#include <doctest/doctest.h>

#include "analysis/diagnostics/format.h"

namespace hlod::reduction {
namespace {

std::string StagesText(const Dims& operand, const Dims& reduced, bool variadic = false) {
  std::string text;
  for (const Stage& stage :
       StagesOf(Shape::Array(ElementType::kF32, operand), reduced, variadic, 32)) {
    if (stage.padding > 0) text += "+" + std::to_string(stage.padding);
    text += FormatList(stage.operand) + "/" + FormatList(stage.reduced) + " ";
  }
  return text;
}

TEST_CASE("long reductions are split as XLA splits them") {
  CHECK(StagesText({4, 32768}, {1}) == "[4,128,256]/[2] [4,128]/[1] ");
  CHECK(StagesText({4, 50257}, {1}) == "+3[4,140,359]/[2] [4,140]/[1] ");
  CHECK(StagesText({4, 20011}, {1}) == "+5[4,144,139]/[2] [4,144]/[1] ");
  CHECK(StagesText({300, 400}, {0, 1}) == "[375,320]/[1] [375]/[0] ");
  CHECK(StagesText({4097, 96}, {0}) == "+3[50,82,96]/[1] [50,96]/[0] ");
  CHECK(StagesText({9, 100, 512}, {0, 2}) == "[9,100,512]/[2] [9,100]/[0] ");
  CHECK(StagesText({30000000, 2}, {0}) == "[7500,4000,2]/[1] [75,100,2]/[1] [75,2]/[0] ");
}

TEST_CASE("interleaved reductions go one axis at a time, unless variadic") {
  CHECK(StagesText({16, 64, 32, 128}, {1, 3}) == "[16,64,32,128]/[3] [16,64,32]/[1] ");
  CHECK(StagesText({16, 64, 32, 128}, {1, 3}, true) == "[16,64,32,128]/[1,3] ");
  CHECK(StagesText({64, 1, 32, 128}, {1, 3}) == "[64,32,128]/[2] ");
  CHECK(StagesText({64, 1}, {1}).empty());
}

TEST_CASE("every stage is race-free, and the last gives the original outputs") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    Dims dims;
    Dims reduced;
    int64_t outputs = 1;
    for (int64_t dimension = 0; dimension < 3; ++dimension) {
      dims.push_back(2 + static_cast<int64_t>(random() % (1U << (random() % 18))));
      if (dimension == trial % 3 || random() % 2 == 0) {
        reduced.push_back(dimension);
      } else {
        outputs *= dims.back();
      }
    }
    const std::vector<Stage> stages =
        StagesOf(Shape::Array(ElementType::kF32, dims), reduced, false, 32);
    INFO(FormatList(dims), " over ", FormatList(reduced));
    REQUIRE(stages.back().reduction.outputs == outputs);
    for (const Stage& stage : stages) REQUIRE(stage.reduction.race_free);
  }
}

}  // namespace
}  // namespace hlod::reduction
