#include "analysis/latency/sol_network.h"

#include <algorithm>
#include <cmath>

namespace hlod::latency {
namespace {

// Packet headers, as a share of the payload.
constexpr double kWireOverhead = 1.025;
// Up to here, each GPU reads all of its peers' data in one step.
constexpr double kOneShotBytes = 256 << 10;

double HopUs(double bytes, const Network& network) {
  return kWireOverhead * bytes / (1e3 * network.nic_gb_per_s) +
         std::ceil(bytes / network.chunk_bytes) * network.chunk_prep_us + network.round_trip_us;
}

double CollectiveMemoryUs(const Collective& collective, const target::Device& device) {
  return 1e6 * collective.memory_bytes / device.memory_bandwidth;
}

double HopsUs(const Collective& collective, double nodes, double nics, const Network& network) {
  const double bytes = collective.message_bytes;
  if (collective.is_point_to_point()) return HopUs(bytes, network);
  const double ranks = nodes * nics;
  if (collective.kind == CollectiveKind::kAllToAll) {
    return nics * (nodes - 1) * HopUs(std::floor(bytes / (ranks - 1)), network);
  }
  const double rounds = collective.kind == CollectiveKind::kAllReduce ? 2 : 1;
  return rounds * (ranks - 1) / nics * HopUs(std::floor(bytes / ranks), network);
}

}  // namespace

Network Network::Of(const target::Device& device) {
  Network network = {.nic_gb_per_s = device.links.xla_nic_gb_per_s,
                     .gpus_per_node = std::max(device.links.gpus_per_node, 1)};
  if (device.xla_name == "NVIDIA B200") {
    network.chunk_prep_us = 2.0025;
    network.round_trip_us = 21.0015;
    network.barrier_us = 1;
  }
  return network;
}

double RingUs(const Collective& collective, int64_t nodes, int64_t nics, const Network& network,
              const target::Device& device) {
  const double flops_per_us = 1e3 * std::max(std::floor(device.scalar_flops() / 1e9), 1.0);
  return network.launch_us + HopsUs(collective, nodes, nics, network) +
         CollectiveMemoryUs(collective, device) + collective.flops / flops_per_us;
}

std::optional<double> XlaRingUs(const Collective& collective, const Network& network,
                                const target::Device& device) {
  if (collective.kind == CollectiveKind::kPermute) return RingUs(collective, 2, 1, network, device);
  const Placement& placement = collective.placement;
  if (collective.kind > CollectiveKind::kAllToAll || collective.ragged || !placement.uniform ||
      network.gpus_per_node % placement.group_count != 0) {
    return std::nullopt;
  }
  // XLA takes any group that does not fill its nodes to have one member in each, and all groups to
  // share the NICs of one node.
  const int64_t nodes = placement.whole_nodes ? placement.nodes : placement.group_size;
  return RingUs(collective, nodes, network.gpus_per_node / placement.group_count, network, device);
}

double XlaTritonAllReduceUs(const Collective& collective, const Network& network,
                            const target::Device& device) {
  const target::Links& links = device.links;
  const double gb_per_s = links.active_links > 0 ? links.active_links * links.xla_link_gb_per_s
                                                 : links.gpu_to_gpu_gb_per_s;
  const double devices = collective.placement.group_size;
  const double read_us = (devices - 1) * collective.message_bytes / (1e3 * gb_per_s);
  const double exchange_us = collective.message_bytes <= kOneShotBytes
                                 ? read_us + network.barrier_us
                                 : 2 * (read_us / devices + network.barrier_us);
  return 1 + exchange_us + CollectiveMemoryUs(collective, device);
}

}  // namespace hlod::latency
