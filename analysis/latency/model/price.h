// Turns a kernel's work into time on a device.

#pragma once

#include <span>

#include "analysis/latency/model/work.h"
#include "analysis/target/model_constants.h"

namespace hlod::latency::model {

// `reuse_distances` has, for each of `work.reads`, the bytes that have passed through L2 since that
// array last did. When it is empty, the kernel runs over and over by itself.
KernelTime Price(const KernelWork& work, std::span<const double> reuse_distances,
                 const target::Device& device, const target::ModelConstants& constants);

}  // namespace hlod::latency::model
