// Matches the kernels of two modules by structure and metadata. Names play no part, since XLA
// renumbers them and gives an old name to another kernel.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/ir/metadata.h"
#include "analysis/ir/module.h"

namespace hlod::diff {

// Anything that takes time of its own, with its cost in one run of the module.
struct Kernel {
  InstructionId instruction;
  uint64_t content = 0;  // Equal for kernels that compute the same in the same way.
  double executions = 0;
  std::optional<double> us;
  double bytes = 0;
};

struct Side {
  const Module& module;
  const StackFrames& frames;
  std::span<const Kernel> kernels;
};

enum class ChangeKind : uint8_t { kAdded, kRemoved, kChanged };
// "added", "removed", "changed".
std::string_view NameOf(ChangeKind kind);

// One change, or the same change in many layers. The side that lacks the kernels is empty.
struct Change {
  ChangeKind kind() const;

  std::vector<Kernel> before;
  std::vector<Kernel> after;  // Parallel to `before`, for a kernel that changed.
  std::optional<double> delta_us;
  double delta_bytes = 0;
};

struct KernelDiff {
  std::vector<Change> changes;  // By the size of the change in time; those of unknown cost last.
  int unchanged = 0;
  // Of those, from their neighbours' effect on the cache, or from another device.
  double unchanged_delta_us = 0;
};

KernelDiff DiffKernels(const Side& before, const Side& after);

}  // namespace hlod::diff
