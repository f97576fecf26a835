// Chooses the fusion engine for a module.

#include "analysis/facts/fusion.h"

#include "analysis/facts/counts.h"
#include "analysis/facts/forecast.h"
#include "analysis/facts/target.h"
#include "analysis/findings/fusion_findings.h"
#include "analysis/fusion/cpu/boundaries.h"
#include "analysis/fusion/cpu/pass.h"
#include "analysis/fusion/gpu/boundaries.h"
#include "analysis/fusion/gpu/pass.h"
#include "analysis/fusion/log.h"

namespace hlod {
namespace {

fusion::Plan CpuFusionPlan(const ModuleFacts& facts) {
  const Stage stage = facts.traits().stage;
  const bool may_duplicate = facts.options().may_duplicate;
  if (stage == Stage::kOptimized) {
    return fusion::ExplainCpuBoundaries(facts.module(), facts.uses(), may_duplicate,
                                        facts.cancellation());
  }
  const auto basis = stage == Stage::kPreFusion ? fusion::Basis::kPass : fusion::Basis::kForecast;
  return fusion::PredictCpuFusion(facts.module(), facts.uses(), may_duplicate, basis,
                                  facts.cancellation());
}

fusion::Plan GpuFusionPlan(const ModuleFacts& facts) {
  const fusion::GpuContext context{.module = facts.module(),
                                   .uses = facts.uses(),
                                   .keys = facts.keys(),
                                   .device = *TargetOf(facts).device,
                                   .cache = facts.cache(),
                                   .cancellation = facts.cancellation()};
  const Stage stage = facts.traits().stage;
  if (stage == Stage::kUnoptimized) return ForecastPlanOf(facts);
  fusion::Plan plan = stage == Stage::kOptimized
                          ? fusion::ExplainGpuBoundaries(context)
                          : fusion::PredictGpuFusion(context, fusion::Basis::kPass);
  // The record is of the dump's own device, and says nothing of another.
  const Options& options = facts.options();
  const bool same_device =
      options.target == nullptr ||
      (options.dump_target != nullptr && options.dump_target->id == options.target->id);
  if (options.fusion_log == nullptr || !same_device) return plan;
  return fusion::WithRecordedReasons(facts.module(), plan, *options.fusion_log);
}

}  // namespace

const fusion::Plan& FusionOf(const ModuleFacts& facts) {
  return facts.Memo<fusion::Plan>([&] {
    const Backend backend = TargetOf(facts).backend;
    if (backend == Backend::kTpu) return fusion::Plan();
    return backend == Backend::kGpu ? GpuFusionPlan(facts) : CpuFusionPlan(facts);
  });
}

findings::Findings FusionFindingsOf(const ModuleFacts& facts) {
  if (facts.options().fusion_visibility == FusionVisibility::kNone) return {};
  const fusion::Plan& plan = FusionOf(facts);
  // Under `--target cpu` a GPU dump gets a plan, but XLA:CPU did not make its kernels.
  const Backend written_for = facts.traits().backend;
  if (written_for != Backend::kUnknown && written_for != plan.backend()) return {};
  return findings::FindFusionBoundaries(
      {.module = facts.module(),
       .plan = plan,
       .keys = facts.keys(),
       .executions = ExecutionsOf(facts),
       .device = *TargetOf(facts).device,
       .options = facts.options(),
       .frames = [&facts]() -> const StackFrames& { return facts.frames(); }});
}

}  // namespace hlod
