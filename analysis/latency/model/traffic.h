// Turns the walks of an emitter's threads into loads, stores, sectors and waits.

#pragma once

#include <span>
#include <vector>

#include "analysis/latency/model/walk.h"
#include "analysis/latency/model/work.h"

namespace hlod::latency::model {

// A division by a constant, its remainder, and a multiply-add, for each axis past the first.
inline constexpr double kInstructionsPerAxis = 4;

// Adds to a `KernelWork` whose family and grid are set before the first call.
class TrafficCounter {
 public:
  // Each thread takes `unroll` neighbouring elements at a time.
  TrafficCounter(KernelWork& work, double unroll, const target::Device& device)
      : work_(work), unroll_(unroll), device_(device) {}

  // How often the code of a node runs along `walk`, over all lanes.
  double Issues(const Walk& walk) const;
  // The instructions and the cache lines of one load or store.
  void CountRequests(const Walk& walk, double element_bytes);
  void CountStore(const Axes& axes, const Shape& shape, double bytes);
  // All the walks over one input. Fills in the bytes of `read`.
  void CountLoads(std::span<const Walk> walks, double element_bytes, Transfer& read);

 private:
  double lanes() const { return work_.grid.blocks * work_.grid.threads; }
  double DramBytes(const Walk& walk, double element_bytes, double array_bytes) const;
  void CountWaits(const Walk& walk, double array_bytes);

  KernelWork& work_;
  const double unroll_;
  const target::Device& device_;
  std::vector<double> splits_;  // The divisors that the thread's index has been split by.
};

}  // namespace hlod::latency::model
