// The data of the report's memory chart, and of its table of the peak.

#include "analysis/facts/memory.h"

#include <nlohmann/json.hpp>

#include "analysis/diagnostics/format.h"
#include "analysis/ir/origin.h"
#include "daemon/report/sections.h"

namespace hlod::report {
namespace {

nlohmann::json DescribeBuffer(const ModuleFacts& facts, const NodeTable& nodes,
                              const memory::Buffer& buffer) {
  const BufferLabel label = LabelOf(facts, buffer);
  nlohmann::json described;
  described["name"] = Abbreviate(label.name);
  described["shape"] = Abbreviate(ToString(*buffer.shape));
  described["kind"] = memory::NameOf(buffer.kind);
  described["bytes"] = buffer.bytes;
  if (label.source) {
    described["source"] = FileAndLine(*label.source) + (label.inferred ? " (inferred)" : "");
  }
  nodes.Refer(described, "writer", buffer.writer);
  nodes.Refer(described, "lastUse", buffer.last_use);
  return described;
}

}  // namespace

void AddMemory(const ModuleFacts& facts, const NodeTable& nodes, nlohmann::json& report) {
  const memory::MemoryProfile& profile = MemoryOf(facts);
  if (!profile.scheduled || profile.steps.empty()) return;

  nlohmann::json& memory = report["memory"];
  memory["peakStep"] = profile.peak_step;
  memory["steps"] = memory["atPeak"] = nlohmann::json::array();
  for (size_t step = 0; step < profile.steps.size(); ++step) {
    memory["steps"].push_back(
        {{"node", nodes[profile.steps[step]]}, {"bytes", profile.bytes_at_step[step]}});
  }
  for (const int buffer : profile.at_peak) {
    memory["atPeak"].push_back(DescribeBuffer(facts, nodes, profile.buffers[buffer]));
  }
}

}  // namespace hlod::report
