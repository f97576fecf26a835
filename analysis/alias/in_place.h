// Which outputs of an instruction or a kernel overwrite which of its operands.

#pragma once

#include <vector>

#include "analysis/ir/interface.h"
#include "analysis/ir/kernel_view.h"

namespace hlod::alias {

// The outputs that must share a buffer with an operand because they are written over it: updates,
// scatters, fusions that end in one, `all-reduce-start`, and `output_to_operand_aliasing`.
// Forwarding, as by `tuple` or `bitcast`, is not included.
std::vector<BufferAlias> InPlacePairsOf(const Module& module, const Instruction& instruction);

struct InPlaceRoot {
  int output = 0;   // A position in `roots()`.
  int input = 0;    // The node that is overwritten.
  int updater = 0;  // The `dynamic-update-slice` or `scatter` node.
};
// The same for a kernel, looking through bitcasts and reshapes on both sides of the updater.
std::vector<InPlaceRoot> InPlaceRootsOf(const KernelView& kernel);

// Whether a `dynamic-slice` node reads just the window that a `dynamic-update-slice` node writes.
bool ReadsUpdatedWindow(const KernelView& kernel, int slice, int update);

// Whether the kernel touches only its updates. If it ends in a `dynamic-update-slice` and this is
// false, the whole array is rewritten.
bool UpdatesOnlyWindows(const KernelView& kernel);

}  // namespace hlod::alias
