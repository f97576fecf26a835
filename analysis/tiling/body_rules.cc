// The rules on what a Triton fusion holds, which no tile helps with.

#include <algorithm>

#include <absl/strings/str_format.h>

#include "analysis/diagnostics/rule_ids.h"
#include "analysis/ir/backend_config.h"
#include "analysis/tiling/rules.h"
#include "analysis/tiling/triton_support.h"

namespace hlod::tiling {
namespace {

// Keeps the first violation of each rule: one cause, one finding.
void AddCause(Rule rule, int node, std::string_view reason, Violations& violations) {
  if (std::ranges::find(violations, rule, &Violation::rule) != violations.end()) return;
  violations.push_back(
      {.rule = rule,
       .place = {ConfigPlace::Field::kOutputTile},
       .message = absl::StrFormat("no tile can work because of %s: %s", kNodeName, reason),
       .node = node,
       .note = absl::StrFormat("%s is the cause", kNodeName),
       .hopeless = true});
}

Rule RuleForRefusal(Opcode opcode, const Unsupported& refusal) {
  if (opcode == Opcode::kFusion) return Rule::kNestedFusion;
  if (refusal.by_type) return Rule::kTritonUnsupportedType;
  if (opcode == Opcode::kReverse) return Rule::kNegativeStride;
  return opcode == Opcode::kPad ? Rule::kPadNotHighOnly : Rule::kTritonUnsupportedOp;
}

void CheckInstructions(const KernelGraph& graph, const target::Device& device,
                       Violations& violations) {
  const bool is_gemm = graph.carrier() == nullptr || BackendKindOf(*graph.carrier()) != "__triton";
  for (int node : graph.live()) {
    const Opcode opcode = graph.opcode(node);
    if (graph[node].Is(Opcode::kUnknown)) continue;
    if (graph.is_input(node) && !graph[node].Is(Opcode::kParameter)) continue;
    if (opcode == Opcode::kPad && !is_gemm) {
      AddCause(Rule::kPadOutsideGemm, node, "only a GEMM fusion may pad", violations);
    }
    if (const auto refusal = WhyEmitterRefuses(graph.module(), graph[node], device)) {
      AddCause(RuleForRefusal(opcode, *refusal), node, refusal->reason, violations);
    }
  }
  for (int root : graph.roots()) {
    const ElementType type = graph[root].shape().type;
    const bool is_packed = graph[root].shape().is_array() && BitWidth(type) < 8;
    if (IsUnsigned(type) || is_packed || type == ElementType::kF8e8m0fnu) {
      AddCause(Rule::kTritonUnsupportedType, root,
               absl::StrFormat("Triton cannot store %s", NameOf(type)), violations);
    }
  }
}

void CheckObstacle(const Obstacle& obstacle, bool already_refused, Violations& violations) {
  switch (obstacle.kind) {
    case Obstacle::Kind::kUnknownInstruction:
      break;
    case Obstacle::Kind::kIndependentRoots:
      AddCause(Rule::kMultiOutputIndependentRoots, obstacle.node, obstacle.reason, violations);
      break;
    case Obstacle::Kind::kNotTileable:
      if (obstacle.node < 0) break;
      AddCause(Rule::kFusionNotTileable, obstacle.node, obstacle.reason, violations);
      violations.back().implied = already_refused;
      break;
    case Obstacle::Kind::kOverBudget:
      violations.push_back(
          {Rule::kTileAnalysisIncomplete,
           {ConfigPlace::Field::kKernel},
           absl::StrFormat("only this fusion's configuration and instructions are checked, not its "
                           "propagated tiles or shared memory: %s",
                           obstacle.reason),
           obstacle.node,
           absl::StrFormat("the analysis stopped at %s", kNodeName)});
      break;
  }
}

}  // namespace

void CheckBody(const SymbolicKernel& kernel, const target::Device& device, Violations& violations) {
  if (device.platform == target::Platform::kCuda && !device.IsAtLeast(8)) {
    violations.push_back(
        {.rule = Rule::kTritonNeedsAmpere,
         .message = absl::StrFormat("Triton fusions need compute capability 8.0, and %s has %d.%d",
                                    device.name, device.major, device.minor),
         .hopeless = true});
  }
  const size_t before = violations.size();
  CheckInstructions(kernel.graph, device, violations);
  if (kernel.obstacle) CheckObstacle(*kernel.obstacle, violations.size() > before, violations);
  if (kernel.graph.roots().size() > 1) {
    violations.push_back({Rule::kMultiOutputDisabled,
                          {ConfigPlace::Field::kKernel},
                          "a Triton fusion with several outputs compiles only with "
                          "--xla_gpu_unsupported_enable_triton_multi_output_fusion"});
  }
}

}  // namespace hlod::tiling
