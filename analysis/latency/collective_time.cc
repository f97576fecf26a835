#include "analysis/latency/collective_time.h"

#include <algorithm>
#include <array>

namespace hlod::latency {
namespace {

// time = floor + per_device * (n - 2) + ramp * W / (W + 8 MiB) + W / rate, for W bytes sent by each
// of n devices. The ramp is what messages pay that are too short to reach the full rate.
struct LinkCurve {
  double floor_us;
  double per_device_us;
  double ramp_us;
  double gb_per_s;
};
constexpr double kRampBytes = 8 << 20;

struct MeasuredCard {
  std::string_view id;
  double link_gb_per_s;
  // All-reduce, all-gather, reduce-scatter, all-to-all and point to point.
  std::array<LinkCurve, 5> curves;
};

// Fitted to the throughputs that OpenXLA publishes; docs/collectives.md has the method.
constexpr std::array<MeasuredCard, 3> kMeasuredCards = {{
    {"h100-sxm",
     450,
     {{{18.2, 2.95, 39.82, 303.89},
       {13.59, 2.25, 36.72, 329.9},
       {20.76, 1.6, 14.56, 277.56},
       {30.68, 0.7, 37.43, 334.52},
       {12.34, 0, 163.25, 286.98}}}},
    {"b200",
     900,
     {{{24.96, 3.89, 34.73, 544.21},
       {25.63, 1.23, 24.67, 559.83},
       {29.98, 0.87, 14.43, 560.09},
       {33.03, 0.43, 41.34, 541.25},
       {16.65, 0, 187.25, 548.7}}}},
    {"gb200",
     900,
     {{{19.55, 0.86, 46.7, 757.77},
       {13.22, 1.19, 26, 658.51},
       {13.4, 1.28, 35.11, 685.48},
       {9.77, 0.44, 45.21, 628.23},
       {12.49, 0, 555.51, 760.79}}}},
}};

const LinkCurve& CurveFor(const MeasuredCard& card, const Collective& collective) {
  if (collective.is_point_to_point()) return card.curves.back();
  // A broadcast was never measured; like an all-gather, it passes data around a ring.
  const bool is_broadcast = collective.kind == CollectiveKind::kBroadcast;
  return card.curves[static_cast<int>(is_broadcast ? CollectiveKind::kAllGather : collective.kind)];
}

CollectiveTime TimeInsideNode(const Collective& collective, const target::Device& device) {
  const auto* card = std::ranges::find(kMeasuredCards, device.id, &MeasuredCard::id);
  const bool is_measured = card != kMeasuredCards.end();
  if (!is_measured) card = kMeasuredCards.begin();
  const LinkCurve& curve = CurveFor(*card, collective);
  const double link_gb_per_s = device.links.gpu_to_gpu_gb_per_s;
  const double wire = collective.wire_bytes();

  CollectiveTime time = {.collective = collective, .sol_us = 1 + wire / (1e3 * link_gb_per_s)};
  if (collective.placement.group_size == 1) {
    // With no peer, it is a copy.
    time.expected_us = time.sol_us + 2e6 * collective.message_bytes / device.memory_bandwidth;
  } else {
    time.expected_us = curve.floor_us +
                       curve.per_device_us * (collective.placement.group_size - 2) +
                       curve.ramp_us * wire / (wire + kRampBytes) +
                       wire / (1e3 * curve.gb_per_s * link_gb_per_s / card->link_gb_per_s);
  }
  if (!is_measured || collective.ragged || collective.kind == CollectiveKind::kBroadcast ||
      collective.kind == CollectiveKind::kSendOrRecv) {
    time.basis = CollectiveBasis::kExtrapolated;
  }
  return time;
}

CollectiveTime TimeAcrossNodes(const Collective& collective, const Network& network,
                               const target::Device& device) {
  const auto true_ring_us = [&](const Network& over) {
    return RingUs(collective, collective.placement.nodes, collective.placement.members_per_node,
                  over, device);
  };
  Network real = network;
  real.nic_gb_per_s = network.real_nic_gb_per_s.value_or(network.nic_gb_per_s);
  return {.collective = collective,
          .expected_us = true_ring_us(real),
          .sol_us = XlaRingUs(collective, network, device).value_or(true_ring_us(network)),
          .basis = CollectiveBasis::kNotMeasured};
}

}  // namespace

std::string_view NameOf(CollectiveBasis basis) {
  constexpr std::array<std::string_view, 3> kNames = {"measured", "extrapolated", "not measured"};
  return kNames[static_cast<int>(basis)];
}

std::optional<CollectiveTime> TimeCollective(const Module& module, const Instruction& instruction,
                                             const Network& network, const target::Device& device) {
  if (!device.is_gpu()) return std::nullopt;
  const auto collective = DescribeCollective(module, instruction, network.gpus_per_node);
  if (!collective) return std::nullopt;
  if (collective->placement.crosses_nodes()) return TimeAcrossNodes(*collective, network, device);
  if (device.links.gpu_to_gpu_gb_per_s <= 0) return std::nullopt;
  return TimeInsideNode(*collective, device);
}

}  // namespace hlod::latency
