// Answers many questions of the form "does this instruction depend on that one?" together.

#pragma once

#include <span>
#include <vector>

#include "analysis/fusion/common.h"

namespace hlod::fusion::gpu {

struct DependenceQuery {
  InstructionId source;
  InstructionId target;
  // Ignore the target's own reading of the source, through bitcasts and get-tuple-elements too.
  bool indirect = false;
};

// All ids are of `computation`. One answer for each query.
std::vector<bool> FindDependences(const Module& module, const Computation& computation,
                                  std::span<const DependenceQuery> queries, WorkBudget& budget);

}  // namespace hlod::fusion::gpu
