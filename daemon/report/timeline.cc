// The data of the report's timeline.

#include <string_view>

#include <nlohmann/json.hpp>

#include "analysis/facts/schedule.h"
#include "daemon/report/sections.h"

namespace hlod::report {
namespace {

std::string_view LaneName(TimelineEvent::Lane lane) {
  switch (lane) {
    case TimelineEvent::Lane::kCompute:
      return "compute";
    case TimelineEvent::Lane::kCommunication:
      return "communication";
    case TimelineEvent::Lane::kControl:
      return "loops";
  }
  return {};
}

}  // namespace

void AddTimeline(const ModuleFacts& facts, const NodeTable& nodes, nlohmann::json& report) {
  if (!ScheduleOf(facts).ordered) return;
  nlohmann::json& timeline = report["timeline"] = nlohmann::json::array();
  for (const TimelineEvent& event : TimelineOf(facts)) {
    // A call would only repeat the span of what it runs.
    const bool is_loop = facts.module()[event.id].Is(Opcode::kWhile);
    if (event.lane == TimelineEvent::Lane::kControl && !is_loop) continue;
    timeline.push_back({{"node", nodes[event.id]},
                        {"lane", LaneName(event.lane)},
                        {"startUs", event.start_us},
                        {"us", event.duration_us}});
  }
}

}  // namespace hlod::report
