#include "daemon/workspace/fusion_log.h"

#include <string>

#include <doctest/doctest.h>

#include "analysis/diagnostics/rule_ids.h"

namespace hlod::workspace {
namespace {

TEST_CASE("a priority fusion dump is replayed, whatever else it holds") {
  const auto log = ParseFusionLog(R"(
    fusion_steps { update_priority { producer_name: "x" consumer_names: "y" us_fused: 42.0655
                                     us_unfused: 83.103 } }
    fusion_steps { fusion { fusion_name: "fusion" producer_name: "x" consumer_name: "y" } }
    fusion_steps { producer_ineligible { producer_name: "fusion"
                                         reason: "do not fuse into the output of scatter" } }
    gpu_device_info { core_count: 132 }
    hlo_module_before_fusion: "HloModule m\n")");
  REQUIRE(log.ok());
  CHECK(!(*log)->VerdictOn("x"));
  CHECK((*log)->VerdictOn("y")->rule == Rule::kScatterOutput);
}

TEST_CASE("a priority fusion dump that is cut off is refused with its line") {
  const auto log = ParseFusionLog("fusion_steps {\n  fusion { fusion_name: ");
  REQUIRE(!log.ok());
  CHECK(std::string(log.status().message()).find("line 2") != std::string::npos);
}

}  // namespace
}  // namespace hlod::workspace
