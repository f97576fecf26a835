// The work of a kernel that one of XLA's own emitters writes, or of a lone instruction.

#pragma once

#include "analysis/latency/model/work.h"

namespace hlod::latency::model {

KernelWork DescribeNative(const KernelView& kernel, const target::Device& device);

// For a kernel that Triton will tile in a way not yet chosen: each instruction is computed once.
KernelWork DescribeUntiled(const KernelView& kernel);

}  // namespace hlod::latency::model
