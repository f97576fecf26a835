// Why the kernels of a compiled GPU module are apart.

#pragma once

#include "analysis/fusion/gpu/context.h"
#include "analysis/fusion/plan.h"

namespace hlod::fusion {

Plan ExplainGpuBoundaries(const GpuContext& context);

}  // namespace hlod::fusion
