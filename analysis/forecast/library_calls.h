// What a matrix product or a convolution takes over from its neighbours.

#pragma once

#include "analysis/forecast/graph.h"

namespace hlod::forecast {

// Transposes become layouts, and conversions, scales and biases part of the library call or of its
// Triton fusion. Which of those two XLA picks is decided by timing, so only work that both absorb
// cheaply is folded. What is folded is recorded in `Graph::absorbed`.
void FoldIntoLibraryCalls(Graph& graph);

}  // namespace hlod::forecast
