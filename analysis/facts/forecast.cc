#include "analysis/facts/forecast.h"

#include <algorithm>
#include <cmath>

#include "analysis/facts/counts.h"
#include "analysis/facts/fusion.h"
#include "analysis/facts/target.h"
#include "analysis/forecast/assemble.h"
#include "analysis/forecast/attribution.h"
#include "analysis/forecast/lower.h"
#include "analysis/fusion/gpu/pass.h"
#include "analysis/ir/interface.h"

namespace hlod {
namespace {

// A scratch module with facts of its own.
struct ForecastStage {
  std::unique_ptr<ModuleFacts> facts;
  PerInstruction<InstructionId> written;
};

struct Forecast {
  // Both empty for text that is already in the form that the fusion pass takes.
  ForecastStage lowered;
  fusion::Plan plan;
  std::vector<std::pair<InstructionId, InstructionId>> absorbed;
  ForecastStage compiled;
};

struct PerDeviceFact {
  bool holds;
};

ForecastStage MakeForecastStage(const ModuleFacts& facts, ScratchModule scratch, Stage stage) {
  Options options = {.target = TargetOf(facts).device, .stage = stage};
  options.network = facts.options().network;
  return {
      facts.Derive(std::make_shared<const Module>(std::move(scratch.module)), std::move(options)),
      std::move(scratch.origin)};
}

std::vector<int64_t> DonatedParameterNumbers(const Module& module) {
  std::vector<int64_t> numbers;
  for (const BufferAlias& alias : InputOutputAliasesOf(module)) numbers.push_back(alias.operand);
  for (const BufferAlias& donor : BufferDonorsOf(module)) numbers.push_back(donor.operand);
  std::ranges::sort(numbers);
  return numbers;
}

Forecast MakeForecast(const ModuleFacts& facts) {
  const target::Device& device = *TargetOf(facts).device;
  Forecast forecast;
  const ModuleFacts* unfused = &facts;
  if (facts.traits().stage == Stage::kUnoptimized) {
    forecast::Lowered lowered = forecast::Lower(facts.module(), facts.keys(), ExecutionsOf(facts),
                                                device, facts.cancellation());
    forecast.lowered = MakeForecastStage(facts, std::move(lowered.scratch), Stage::kPreFusion);
    forecast.absorbed = std::move(lowered.absorbed);
    unfused = forecast.lowered.facts.get();
  }
  const fusion::GpuContext context = {unfused->module(), unfused->uses(),
                                      unfused->keys(),   device,
                                      facts.cache(),     facts.cancellation()};
  const bool has_plan = unfused == &facts && TargetOf(facts).backend == Backend::kGpu;
  if (!has_plan) forecast.plan = fusion::PredictGpuFusion(context, fusion::Basis::kForecast);
  ScratchModule compiled = forecast::Assemble(context, has_plan ? FusionOf(facts) : forecast.plan,
                                              DonatedParameterNumbers(facts.module()));
  for (uint32_t index = 0; unfused != &facts && index < compiled.origin.size(); ++index) {
    InstructionId& origin = compiled.origin[InstructionId(index)];
    origin = forecast.lowered.written[origin];
  }
  forecast.compiled = MakeForecastStage(facts, std::move(compiled), Stage::kOptimized);
  return forecast;
}

const Forecast& ForecastOf(const ModuleFacts& facts) {
  return facts.Memo<Forecast>([&] { return MakeForecast(facts); });
}

// Adds `weight` executions of `kernel` to those of a written instruction. The kernel that is shown
// for it is the longest.
void ChargeKernel(const latency::KernelTime& kernel, double weight, InstructionTime& time,
                  Timing& timing) {
  if (time.kernel < 0) {
    time.kernel = static_cast<int>(timing.kernels.size());
    timing.kernels.push_back(kernel);
    timing.kernels.back().launches = 0;
  }
  latency::KernelTime& shown = timing.kernels[time.kernel];
  const int launches = shown.launches + static_cast<int>(std::lround(weight * kernel.launches));
  if (kernel.us > shown.us) shown = kernel;
  shown.launches = launches;
  time.kind = CostKind::kKernel;
  time.us += weight * kernel.us;
}

void MarkAbsorbed(InstructionId id, InstructionId host, const ModuleFacts& facts, Timing& timing) {
  InstructionTime& time = timing.instructions[id];
  const Instruction& instruction = facts.module()[id];
  if (time.kind != CostKind::kFree || instruction.Is(Opcode::kParameter) || !timing[host].timed() ||
      facts.uses().role(instruction.parent()) != ComputationRole::kExecuted) {
    return;
  }
  time.kind = CostKind::kAbsorbed;
  time.host = host;
}

}  // namespace

bool IsForecast(const ModuleFacts& facts) {
  const Target& target = TargetOf(facts);
  return target.has_times && target.device->is_gpu() && facts.traits().stage != Stage::kOptimized;
}

bool TimesArePerDevice(const ModuleFacts& facts) {
  const auto decide = [&] {
    return PerDeviceFact{facts.traits().stage != Stage::kUnoptimized ||
                         !forecast::AwaitsPartitioning(facts.module())};
  };
  return facts.Memo<PerDeviceFact>(decide).holds;
}

const ModuleFacts& ForecastModuleOf(const ModuleFacts& facts) {
  return *ForecastOf(facts).compiled.facts;
}

fusion::Plan ForecastPlanOf(const ModuleFacts& facts) {
  const Forecast& forecast = ForecastOf(facts);
  return forecast::PlanAsWritten(facts.module(),
                                 {forecast.compiled.facts->module(), forecast.compiled.written},
                                 forecast.plan, forecast.lowered.written);
}

void AddForecastKernels(const ModuleFacts& facts, Timing& timing) {
  const Forecast& forecast = ForecastOf(facts);
  const forecast::Compiled compiled = {forecast.compiled.facts->module(),
                                       forecast.compiled.written};
  const Timing& times = TimingOf(*forecast.compiled.facts);
  timing.forecast = true;
  for (const Instruction& instruction : compiled.module.instructions()) {
    const InstructionId host = compiled.written[instruction.id()];
    InstructionTime& time = timing.instructions[host];
    if (const latency::KernelTime* kernel = times.KernelOf(instruction.id())) {
      const double runs = ExecutionsOf(facts).Of(facts.module()[host]).count;
      ChargeKernel(*kernel, runs > 0 ? times[instruction.id()].executions / runs : 1, time, timing);
    } else if (times[instruction.id()].kind == CostKind::kUnknown && time.kind == CostKind::kFree) {
      time.kind = CostKind::kUnknown;
    }
  }
  for (latency::KernelTime& kernel : timing.kernels) kernel.launches = std::max(kernel.launches, 1);
  for (const auto& [id, host] : forecast.absorbed) MarkAbsorbed(id, host, facts, timing);
  for (const Instruction& fusion : compiled.module.instructions()) {
    if (!fusion.Is(Opcode::kFusion)) continue;
    for (const InstructionId member : forecast::WrittenMembers(compiled, fusion)) {
      MarkAbsorbed(member, compiled.written[fusion.id()], facts, timing);
    }
  }
}

}  // namespace hlod
