// A module's kernels in their surroundings: what each does, and how long ago its inputs were last
// in L2. The module is taken to run over and over, as a training or decoding step does.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/diagnostics/cancellation.h"
#include "analysis/ir/content_keys.h"
#include "analysis/ir/kernel_cache.h"
#include "analysis/ir/uses.h"
#include "analysis/latency/model/price.h"

namespace hlod::latency::model {

struct PlacedKernel {
  InstructionId id;
  std::shared_ptr<const std::optional<KernelWork>> work;  // Never null; empty when unknown.
  Surroundings surroundings;
};

// The kernels of every executed computation, in the order of the computations and then of the text.
std::vector<PlacedKernel> PlaceKernels(const Module& module, const Uses& uses,
                                       const ContentKeys& keys, const target::Device& device,
                                       KernelCache& cache, const Cancellation& cancellation);

}  // namespace hlod::latency::model
