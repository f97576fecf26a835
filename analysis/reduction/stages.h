// The reduces that XLA:GPU's rewrites make of one `reduce` before fusion sees it.

#pragma once

#include <span>
#include <vector>

#include "analysis/reduction/classify.h"

namespace hlod::reduction {

// One reduce. Its operand is a bitcast of the previous stage's result, or of the original operand.
struct Stage {
  Dims operand;  // Row-major, after padding.
  Dims reduced;
  int64_t padding = 0;  // Elements added to the end of the dimension that was split.
  Reduction reduction;
};

// In the order that they run. Empty when the reduce becomes a bitcast or has no elements.
std::vector<Stage> StagesOf(const Shape& operand, std::span<const int64_t> reduced, bool variadic,
                            int warp_size);

}  // namespace hlod::reduction
