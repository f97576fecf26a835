// Why each use of a producer that priority fusion left standing is not fused.

#pragma once

#include <optional>
#include <vector>

#include "analysis/fusion/gpu/graph.h"

namespace hlod::fusion::gpu {

// Scalar constants join their users after everything else, under rules of their own.
std::optional<Refusal> RefuseConstant(const Graph& graph, LinkId use);

// Parallel to the node's `uses`. An entry is empty where every rule passes and XLA's cost model
// favours fusing, as it does next to a copy that a later pass inserted; and next to broken text.
std::vector<std::optional<Refusal>> ReasonsForUses(Graph& graph, NodeId producer);

}  // namespace hlod::fusion::gpu
