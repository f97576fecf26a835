// Normalisations, `op(x, broadcast(reduce(x)))`, that just miss becoming one Triton kernel.

#pragma once

#include <optional>

#include "analysis/fusion/gpu/graph.h"

namespace hlod::fusion::gpu {

// For a link from a reduction kernel: the `diamond-*` rule, if the two kernels have that pattern
// and one of those rules is what stood in its way.
std::optional<Rule> WhyNoDiamond(Graph& graph, LinkId link);

}  // namespace hlod::fusion::gpu
