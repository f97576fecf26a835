// What the pricing of all families shares. Each family fills in terms, and `Join` adds them up.

#pragma once

#include "analysis/latency/model/price.h"
#include "analysis/target/model_constants.h"

namespace hlod::latency::model {

class Pricer {
 public:
  Pricer(const KernelWork& work, const Surroundings& surroundings, const target::Device& device,
         const target::ModelConstants& constants);

  double& term(Resource resource) { return time.terms[static_cast<int>(resource)]; }
  double Microseconds(double cycles) const { return cycles / (device.clock_ghz * 1e3); }
  // The blocks that the busiest core gets.
  double BlocksOnBusiestCore(double blocks) const;
  // Of a load, by how much of the input is in L2.
  double LoadCycles() const;
  // Flops a microsecond, on the units that `matrix` uses, of the whole device.
  double PeakRate(const MatrixWork& matrix) const;
  // For a vector instruction in every lane of every core, flat out.
  double VectorUs(double f32_instructions, double f64_instructions) const;
  // The launch plus a norm of the other terms: resources work at once, but never perfectly so. The
  // exponents are those between memory and arithmetic, and between both and waiting.
  void Join(double overlap, double latency_overlap);

  const KernelWork& work;
  const Surroundings& surroundings;
  const target::Device& device;
  const target::ModelConstants& constants;

  KernelTime time;  // Starts with the launch, DRAM and L2 terms.

 private:
  // From DRAM and to it. Each also fills in its half of the traffic in `time`.
  double FetchedBytes();
  double EvictedBytes(double fetched);
  double L2Us() const;

  double hits_us_ = 0;  // The part of the L2 term whose bytes do not touch DRAM.
};

// Kernels of XLA's emitters and of Triton, which are counted instruction by instruction.
void PriceGenerated(Pricer& pricer);
// GEMMs, convolutions and attention in NVIDIA's libraries.
void PriceMatrixLibrary(Pricer& pricer);
// Copies, sorts, transforms and solvers.
void PriceAlgorithm(Pricer& pricer);

}  // namespace hlod::latency::model
