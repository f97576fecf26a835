// XLA's speed-of-light formulas for collectives that cross nodes, and their constants.

#pragma once

#include <cstdint>
#include <optional>

#include "analysis/latency/collective.h"
#include "analysis/target/device.h"

namespace hlod::latency {

// No dump records the network, so settings may override each of these.
struct Network {
  // What XLA assumes for the device.
  static Network Of(const target::Device& device);

  double launch_us = 45;
  double nic_gb_per_s = 50.004;
  double chunk_prep_us = 6.003;
  double round_trip_us = 31.0005;
  double chunk_bytes = 4 << 20;
  double barrier_us = 1.5;  // Over NVLink.
  int gpus_per_node = 8;
  // A known link's rate, which replaces `nic_gb_per_s` in expected times only.
  std::optional<double> real_nic_gb_per_s;
};

// A ring over `nodes` nodes with `nics` members and NICs in each, plus the work on the device.
double RingUs(const Collective& collective, int64_t nodes, int64_t nics, const Network& network,
              const target::Device& device);

// The same with the layout that XLA reads from the groups, which is not always the true one.
// Nothing where XLA's estimate fails.
std::optional<double> XlaRingUs(const Collective& collective, const Network& network,
                                const target::Device& device);

// XLA's own all-reduce kernels, which read their peers' memory over NVLink.
double XlaTritonAllReduceUs(const Collective& collective, const Network& network,
                            const target::Device& device);

}  // namespace hlod::latency
