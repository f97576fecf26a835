#include "daemon/features/status.h"

#include "analysis/diagnostics/format.h"
#include "analysis/facts/target.h"
#include "analysis/facts/timing.h"
#include "daemon/features/cards/cards.h"

namespace hlod::features {
namespace {

const char* BackendId(Backend backend) {
  switch (backend) {
    case Backend::kCpu:
      return "cpu";
    case Backend::kGpu:
      return "gpu";
    case Backend::kTpu:
      return "tpu";
    default:
      return "unknown";
  }
}

}  // namespace

protocol::DocumentStatus StatusOf(const Snapshot& analysed) {
  if (analysed.modules().empty()) return {.backend = "unknown", .summary = "No module"};
  const ModuleFacts& facts = *analysed.modules().front();
  const Target& target = TargetOf(facts);
  protocol::DocumentStatus status;
  status.target = target.has_times ? target.device->id : "";
  status.target_name = Printable(target.has_times ? target.device->name : target.Label());
  status.assumed = target.has_times && target.assumed();
  status.stage = NameOf(facts.traits().stage);
  status.backend = BackendId(target.backend);
  if (const Timing& timing = TimingOf(facts); timing.total_us > 0) status.time_us = timing.total_us;
  Phrase summary(TitleOfModule(facts));
  summary.Say(kDot).Say(target.Label());
  const std::string costs = SummaryOfComputation(facts, facts.module().entry().id);
  if (!costs.empty()) summary.Say(kDot).Say(costs);
  status.summary = summary.PlainText();
  return status;
}

}  // namespace hlod::features
