// The loop of priority fusion: the producer whose fusion into all its users saves most goes first.

#pragma once

#include "analysis/fusion/gpu/graph.h"

namespace hlod::fusion::gpu {

// Runs until no producer is worth fusing. Constants are left where they are.
void FuseByPriority(Graph& graph);

// Only the pass's first moves: each bitcast goes into the users that take it.
void FuseBitcasts(Graph& graph);

}  // namespace hlod::fusion::gpu
