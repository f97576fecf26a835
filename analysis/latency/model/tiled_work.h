// The work of a Triton kernel under one configuration of its tiles.

#pragma once

#include "analysis/latency/model/work.h"
#include "analysis/tiling/check.h"

namespace hlod::latency::model {

// `report.tiled` must be present.
KernelWork DescribeTiled(const KernelView& kernel, const tiling::TileReport& report,
                         const target::Device& device);

}  // namespace hlod::latency::model
