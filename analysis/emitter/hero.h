// The hero of a kernel's root: the instruction whose access pattern the kernel is built around.

#pragma once

#include <vector>

#include "analysis/ir/kernel_view.h"

namespace hlod::emitter {

// Elementwise (a `copy` only if it keeps the layout), or a bitcast in all but name. Never an input.
bool IsPassThrough(const KernelView& kernel, int node);

// A node for each of `kernel.roots()`.
std::vector<int> HeroesOf(const KernelView& kernel);

}  // namespace hlod::emitter
