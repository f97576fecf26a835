// The work of what XLA hands to a library, or to a kernel written by hand.

#pragma once

#include <optional>

#include "analysis/latency/model/work.h"

namespace hlod::latency::model {

// Whether the instruction decides a kernel's time by an algorithm of its own, as a `sort` does.
bool HasOwnAlgorithm(const Instruction& instruction);

// `node` is such an instruction, or a dot or convolution. Nothing when it is opaque.
std::optional<KernelWork> DescribeLibrary(const KernelView& kernel, int node,
                                          const target::Device& device);

}  // namespace hlod::latency::model
