// Which instructions XLA's passes let into a Triton fusion.

#pragma once

#include <optional>
#include <string>

#include "analysis/ir/module.h"

namespace hlod::target {
struct Device;
}

namespace hlod::tiling {

struct Unsupported {
  bool by_type = false;  // An element type is at fault, not the opcode.
  std::string reason;    // Such as "Triton has no lowering for logistic". Names no instruction.
};

// The test that passes apply before they build or grow a fusion. A `fusion` is refused: ask about
// each of its members.
std::optional<Unsupported> WhyPassesRefuse(const Module& module, const Instruction& instruction,
                                           const target::Device& device);

// What fails in a fusion that is already built. The emitter takes more than the passes offer it.
std::optional<Unsupported> WhyEmitterRefuses(const Module& module, const Instruction& instruction,
                                             const target::Device& device);

}  // namespace hlod::tiling
