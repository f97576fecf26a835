// Which of XLA:GPU's emitters writes a kernel, and how the kernel is launched.

#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/emitter/transpose.h"
#include "analysis/ir/kernel_view.h"
#include "analysis/reduction/launch.h"

namespace hlod::target {
struct Device;
}

namespace hlod::emitter {

enum class Emitter : uint8_t {
  kLoop,
  kInPlaceUpdate,  // A loop over the updates alone.
  kMemcpy,
  kReduction,
  kTranspose,
  kConcatenate,
  kScatter,
  kSort,
  kTriton,
  kCudnn,
  kCustom,
};
// "loop", "in-place-update", "memcpy", "reduction", ...
std::string_view NameOf(Emitter emitter);
// The first three, which XLA's fusion passes do not tell apart.
bool IsLoop(Emitter emitter);

// Holds node numbers only, so it can be cached by the kernel's content.
struct EmitterChoice {
  Emitter emitter = Emitter::kLoop;
  std::vector<int> heroes;  // For each root.
  int hero = 0;             // The one that decided the emitter; else the first.
  std::optional<reduction::Reduction> reduction;  // Under `kReduction`.
  std::optional<TiledTranspose> transpose;        // Under `kTranspose`.
};

// Linear in the kernel's size.
EmitterChoice ChooseEmitter(const KernelView& kernel, int warp_size);

// What `kind=` XLA gives a fusion of this emitter.
FusionKind FusionKindOf(Emitter emitter);

// What priority fusion's budgets charge for the kernel's members.
struct Budget {
  int64_t shared_bytes = 0;
  int dedicated_reductions = 0;
};
Budget BudgetOf(const KernelView& kernel, int warp_size);

struct Launch {
  int64_t blocks = 1;
  int64_t threads = 1;                          // In each block.
  int vector_width = 1;                         // For a loop, the elements that a thread computes.
  std::optional<reduction::Strategy> strategy;  // Under `kReduction`.
};

// Nothing for cuDNN and custom kernels, and for Triton, whose launch follows from its tiles.
std::optional<Launch> LaunchOf(const KernelView& kernel, const EmitterChoice& choice,
                               const target::Device& device);

}  // namespace hlod::emitter
