// Which of the four reduction emitters takes a row or column reduction, and its launch size.

#pragma once

#include <string_view>

#include "analysis/reduction/classify.h"

namespace hlod::reduction {

enum class Strategy : uint8_t { kRow, kMultiRow, kColumn, kSmallColumn };
// "row", "multi-row", "column", "small-column".
std::string_view NameOf(Strategy strategy);

// What the choice depends on besides the reduction.
struct LaunchContext {
  int warp_size = 32;
  int cores = 1;
  int input_bits = 32;   // Of the kernel's narrowest array operand.
  int output_bits = 32;  // Of its narrowest root.
  bool reads_complex = false;
  bool lone_variadic = false;  // The only root is a reduce of several inputs.
};

struct ReductionLaunch {
  Strategy strategy = Strategy::kRow;
  int64_t blocks = 1;
  int64_t threads = 1;  // In each block.
  int vector_width = 1;
};

// The reduction must be dedicated.
ReductionLaunch LaunchOf(const Reduction& reduction, const LaunchContext& context);

}  // namespace hlod::reduction
