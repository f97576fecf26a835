// Why multi-output fusion, which follows priority fusion, left two kernels apart.

#pragma once

#include <span>

#include "analysis/fusion/gpu/graph_builder.h"

namespace hlod::fusion::gpu {

// Sets `multi_output_rule`, `sibling` and `sibling_rule` on the edges of the builder's latest
// computation, where that pass would have considered the pair and one of its rules refuses it.
void ExplainMultiOutput(Workshop& workshop, GraphBuilder& builder, const Computation& computation,
                        std::span<Edge> edges);

}  // namespace hlod::fusion::gpu
