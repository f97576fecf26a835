#include <doctest/doctest.h>

#include "analysis/ir/backend_config.h"
#include "analysis/ir/cursor.h"
#include "analysis/ir/geometry.h"
#include "analysis/ir/interface.h"
#include "analysis/ir/metadata.h"
#include "analysis/ir/replica_groups.h"
#include "analysis/ir/sharding.h"
#include "tests/support/hlo.h"

namespace hlod {
namespace {

TEST_CASE("replica groups expand in every spelling") {
  const std::pair<const char*, DeviceGroups> cases[] = {
      {"{}", {}},
      {"{{0,1},{2,3}}", {{0, 1}, {2, 3}}},
      {"[2,3]<=[6]", {{0, 1, 2}, {3, 4, 5}}},
      {"[2,3]<=[3,2]T(1,0)", {{0, 2, 4}, {1, 3, 5}}},
      {"mesh['a'=2,'b'=3] {'a'}", {{0, 3}, {1, 4}, {2, 5}}},
      {"mesh['a'=2,'b'=2] {'b','a'}", {{0, 2, 1, 3}}},
      {"mesh['a'=2,'b'=2], device_ids=(3,1,2,0) {'b'}", {{3, 1}, {2, 0}}},
      {"mesh['a'=8] {'a':(2)2}", {{0, 2}, {1, 3}, {4, 6}, {5, 7}}},
  };
  for (const auto& [text, groups] : cases) CHECK(Decode(text, ReadReplicaGroups) == groups);
  for (const char* wrong :
       {"[2,2]<=[6]", "[2,3]<=[3,2]", "mesh['a'=2] {'b'}", "mesh['a'=2] {'a','a'}"}) {
    CHECK_THROWS_AS(Decode(wrong, ReadReplicaGroups), Problem);
  }
}

TEST_CASE("shardings keep pieces and subgroups apart") {
  const Sharding tiled =
      Decode("{devices=[2,1,2]<=[2,2]T(1,0) last_tile_dim_replicate}", ReadSharding);
  CHECK(tiled.pieces == Dims{2, 1});
  CHECK(tiled.subgroup_sizes == Dims{2});
  CHECK(tiled.devices == std::vector<int64_t>{0, 2, 1, 3});
  CHECK(Decode("{mesh['a'=2,'b'=4], [{'a'}, {'b':(1)2, ?}]}", ReadSharding).pieces == Dims{2, 2});
  const Sharding tuple = Decode("{{replicated}, {maximal device=3}}", ReadSharding);
  CHECK(tuple.leaves.at(1).devices == std::vector<int64_t>{3});
  CHECK_THROWS_AS(Decode("{devices=[2,2]0,1,2}", ReadSharding), Problem);
}

TEST_CASE("windows, labels and paddings are decoded") {
  const auto window = Decode("{pad=1_1x0_-2 size=3x5 rhs_dilate=1x2}", ReadWindow);
  REQUIRE(window.size() == 2);
  CHECK((window[1].size == 5 && window[1].pad_high == -2 && window[1].window_dilation == 2));
  CHECK_THROWS_AS(Decode("{size=3x3 stride=2}", ReadWindow), Problem);
  const ConvolutionDimensions labels = Decode("b10f_01oi->fb01", ReadDimensionLabels);
  CHECK(labels.input_spatial == Dims{2, 1});
  CHECK((labels.kernel_output_feature == 2 && labels.output_batch == 1));
  CHECK_THROWS_AS(Decode("b00f_01io->b01f", ReadDimensionLabels), Problem);
  CHECK(Decode("1_2x0_0_3", ReadPadding).at(1).interior == 3);
}

TEST_CASE("a stack follows parents, whose ids are written one too high") {
  const test::Hlo hlo(test::ReadTestFile("tests/data/syntax/every_form.hlo"));
  const std::vector<SourceFrame> expected = {{"train.py", "step", 3, 9},
                                             {"train.py", "<module>", 9, 0}};
  CHECK(hlo.facts().frames().StackOf(MetadataOf(hlo["e"])) == expected);
  CHECK(MetadataOf(hlo["e"]).op_name == "jit(f)/exp");
  CHECK(InputOutputAliasesOf(hlo.module()).at(0).output == ShapeIndex{0});
}

TEST_CASE("a config's fields are found in braces and in a string") {
  for (const std::string config :
       {R"({"other_kind":"no","a":{"kind":"__triton","n":"4"}})",
        R"("{\"a\":{\"kind\":\"__triton\",\"n\":4}}")", R"({kind: "__triton", n: 4})"}) {
    const test::Hlo hlo("x = f32[] constant(1), backend_config=" + config);
    CHECK(BackendKindOf(hlo["x"]) == "__triton");
    CHECK(ConfigField(hlo["x"], "n") == "4");
    CHECK(!ConfigField(hlo["x"], "a"));
  }
}

}  // namespace
}  // namespace hlod
