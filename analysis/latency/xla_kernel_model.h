// How long XLA:GPU believes a kernel takes, flaws included: what its fusion passes and its
// scheduler decide by. The time that users see is in `kernel_time.h`.

#pragma once

#include <cstdint>
#include <span>

#include "analysis/emitter/emitter.h"
#include "analysis/latency/xla_kernel_costs.h"

namespace hlod::latency {

// What XLA adds for each launch when it weighs a fusion. No time below includes it.
inline constexpr double kXlaLaunchUs = 1;
// XLA's durations are whole quarters of a nanosecond, so equal times compare equal.
inline constexpr double kXlaTicksPerUs = 4000;

// The terms of the model, in microseconds.
double XlaComputeTime(double flops, int64_t blocks, int64_t threads, const target::Device& device);
// `first` bytes come from DRAM, at `efficiency` times its bandwidth; the rest of `total` are
// repeats, which a cache serves if it can hold `first`.
double XlaReadTime(double first, double total, double efficiency, int64_t blocks,
                   const target::Device& device);
double XlaWriteTime(double bytes, const target::Device& device);
double XlaCombine(double compute_us, double memory_us);

struct XlaTime {
  double us = 0;
  double compute_us = 0;
  double read_us = 0;
  double write_us = 0;
  bool coalesced = true;
};

// Of a fusion that is not Triton's, or of a lone instruction that could be in one.
XlaTime XlaKernelTime(const KernelView& kernel, const target::Device& device);
// The same, for a caller that already has the kernel's costs and emitter.
XlaTime XlaKernelTime(const KernelView& kernel, const XlaKernelCosts& costs,
                      const emitter::EmitterChoice& choice, const target::Device& device);

// Which input of each side an input of the merged kernel is; -1 for a side that does not read it.
struct MergedInput {
  int of_producer = -1;
  int of_consumer = -1;
};

// A producer fused into a consumer. XLA prices it from the two sides, not from the merged body.
struct XlaMerge {
  const XlaKernelCosts& producer;
  const XlaKernelCosts& consumer;
  int slot = 0;  // The consumer's input that the producer makes.
  const KernelView& merged;
  const emitter::EmitterChoice& merged_choice;
  std::span<const MergedInput> inputs;  // For each input of `merged`.
  bool both_reduce = false;             // Each side has the reduction emitter.
  bool keeps_producer = false;          // Its value becomes another output.
};
XlaTime XlaMergedTime(const XlaMerge& merge, const target::Device& device);

}  // namespace hlod::latency
