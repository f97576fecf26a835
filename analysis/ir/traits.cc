#include "analysis/ir/traits.h"

#include <algorithm>
#include <initializer_list>
#include <optional>

namespace hlod {
namespace {

bool Mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  return !text.empty() && std::ranges::any_of(words, [&](std::string_view word) {
    return text.find(word) != std::string_view::npos;
  });
}

// What follows `module_0006.jit_f.`, so that the program's own name is not read as a stage.
std::string_view StagePartOf(std::string_view file_name) {
  const size_t id = file_name.find("module_");
  if (id == std::string_view::npos) return file_name;
  const size_t name = file_name.find('.', id);
  const size_t stage = name == std::string_view::npos ? name : file_name.find('.', name + 1);
  const bool name_dropped = stage == std::string_view::npos || stage == file_name.rfind('.');
  return name_dropped ? file_name : file_name.substr(stage);
}

std::optional<Stage> StageOfName(std::string_view name) {
  if (Mentions(name, {"before_optimizations"})) return Stage::kUnoptimized;
  if (Mentions(name, {"after_optimizations"})) return Stage::kOptimized;
  if (Mentions(name, {"before_priority-fusion", "before_fusion."})) return Stage::kPreFusion;
  return std::nullopt;
}

Backend BackendOfName(std::string_view name) {
  if (Mentions(name, {"gpu_after_optimizations", "priority-fusion"})) return Backend::kGpu;
  if (Mentions(name, {"cpu_after_optimizations"})) return Backend::kCpu;
  return Backend::kUnknown;
}

// Every version of a document is detected anew, so the many plain instructions are passed over.
bool MayTellOfCompiler(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode();
  return opcode == Opcode::kFusion || opcode == Opcode::kCustomCall || opcode == Opcode::kBitcast ||
         opcode == Opcode::kCall || opcode == Opcode::kCopy || opcode == Opcode::kDot ||
         HasTrait(opcode, kCollective) || HasTrait(opcode, kStart);
}

Backend BackendOfInstruction(const Instruction& instruction) {
  const std::string_view config = instruction.Text(Attr::kBackendConfig);
  const std::string_view target = instruction.custom_call_target();
  if (target == "tpu_custom_call") return Backend::kTpu;
  if (Mentions(config, {"operation_queue_id", "__triton", "force_earliest_schedule", "__cudnn",
                        "collective_backend_config", "block_level_fusion_config"}) ||
      Mentions(target, {"__cublas", "__cudnn", "__cub$", "cusolver", "__gpu$", "mosaic_gpu",
                        "triton", "_gpu_callback", "hipsolver"})) {
    return Backend::kGpu;
  }
  if (Mentions(config, {"outer_dimension_partitions", "ynn_fusion", "xnn_fusion", "onednn"}) ||
      Mentions(target, {"lapack_", "__onednn", "_cpu_callback"})) {
    return Backend::kCpu;
  }
  // Only the GPU compiler makes input fusions, and it names fusions after their kind.
  if (instruction.Is(Opcode::kFusion) && (instruction.fusion_kind() == FusionKind::kInput ||
                                          instruction.name().starts_with("loop_"))) {
    return Backend::kGpu;
  }
  return Backend::kUnknown;
}

// What the instructions show of the passes that have run.
struct PassMarks {
  bool fused = false;    // A fusion that the fusion pass makes.
  bool lowered = false;  // Something that passes between layout assignment and fusion make.
};

void NoteMarks(const Instruction& instruction, PassMarks& marks) {
  if (instruction.Is(Opcode::kFusion)) {
    (instruction.fusion_kind() == FusionKind::kCustom ? marks.lowered : marks.fused) = true;
  }
  marks.lowered |= instruction.Is(Opcode::kBitcast) ||
                   Mentions(instruction.custom_call_target(), {"__cublas", "__cudnn$conv"});
}

// A kernel written by hand to try a tile: nothing outside it is left for a pass to fuse.
bool HoldsOnlyKernels(const Module& module) {
  return std::ranges::all_of(module.entry().instructions, [&](InstructionId id) {
    constexpr Opcode kFinal[] = {Opcode::kParameter, Opcode::kConstant,   Opcode::kFusion,
                                 Opcode::kTuple,     Opcode::kCustomCall, Opcode::kGetTupleElement,
                                 Opcode::kBitcast,   Opcode::kUnknown};
    return std::ranges::count(kFinal, module[id].opcode()) > 0;
  });
}

}  // namespace

ModuleTraits DetectTraits(const Module& module, std::string_view file_name) {
  const std::string_view name = StagePartOf(file_name);
  ModuleTraits traits{.backend = BackendOfName(name), .rocm = Mentions(name, {".gfx"})};
  PassMarks marks;
  for (const Instruction& instruction : module.instructions()) {
    if (!instruction.shape().layout.tiles.empty() && traits.backend == Backend::kUnknown) {
      traits.backend = Backend::kTpu;
    }
    if (!MayTellOfCompiler(instruction)) continue;
    if (traits.backend == Backend::kUnknown) traits.backend = BackendOfInstruction(instruction);
    traits.rocm |= Mentions(instruction.custom_call_target(), {"hipsolver", "hipblas", "miopen"});
    NoteMarks(instruction, marks);
  }
  if (const std::optional<Stage> named = StageOfName(name)) {
    traits.stage = *named;
  } else if (module.header().is_scheduled() || marks.fused) {
    traits.stage = Stage::kOptimized;
  } else if (marks.lowered) {
    traits.stage = HoldsOnlyKernels(module) ? Stage::kOptimized : Stage::kPreFusion;
  }
  return traits;
}

}  // namespace hlod
