// Prices the kernels that XLA's emitters and Triton write: what the busiest core must issue, and
// how long a block waits, times the waves of blocks.

#include <algorithm>
#include <cmath>

#include "analysis/latency/model/pricer.h"
#include "analysis/latency/model/walk.h"

namespace hlod::latency::model {
namespace {

constexpr double kSpecialUnitsInCore = 16;
// The driver keeps this much shared memory for each block.
constexpr double kReservedSharedBytes = 1024;

double ResidentBlocks(const Grid& grid, double threads, const target::Device& device) {
  const double registers = std::ceil(grid.registers / 8) * 8;
  const double fitting =
      std::min({1.0 * device.blocks_per_core, device.threads_per_core / threads,
                device.registers_per_core / (registers * threads),
                device.shared_per_core / (grid.shared_bytes + kReservedSharedBytes)});
  return std::max(1.0, std::floor(fitting));
}

double IssueSlots(const Operations& operations, const target::ModelConstants& constants) {
  return (operations.arithmetic + operations.f64) * constants.arithmetic_slots +
         (operations.expansions + operations.special) * constants.expansion_slots +
         operations.conversions * constants.conversion_slots +
         operations.addressing * constants.addressing_slots +
         operations.memory * constants.memory_slots + operations.shared * constants.shared_slots;
}

double WaitShare(Family family, const target::ModelConstants& constants) {
  switch (family) {
    case Family::kRowReduction:
      return constants.row_wait;
    case Family::kColumnReduction:
      return constants.column_wait;
    case Family::kTranspose:
      return constants.transpose_wait;
    case Family::kScatter:
      return constants.scatter_wait;
    default:
      return constants.loop_wait;
  }
}

// Adds the matrix term, and returns the cycles that one block spends in and around its main loop
// when it has the core to itself.
double PriceTileLoop(Pricer& pricer, double busiest_share) {
  const target::ModelConstants& constants = pricer.constants;
  const TileLoop& loop = *pricer.work.tile_loop;
  const MatrixWork& matrix = *pricer.work.matrix;
  const Grid& grid = pricer.work.grid;
  double share = loop.warp_groups || !pricer.device.IsAtLeast(9) ? constants.warp_group_share
                                                                 : constants.warp_share;
  if (!matrix.shape.matrix_units) share = constants.gemm_vector_share;
  const double core_rate = pricer.PeakRate(matrix) * share / pricer.device.cores;
  const double multiplying = loop.padded_flops / core_rate;
  const double feeding = pricer.Microseconds(loop.shared_traffic / constants.shared_bytes +
                                             loop.restaged_bytes * constants.restage_cycles);
  pricer.term(Resource::kMatrix) = busiest_share * std::max(multiplying, feeding);

  // A warp has the use of one of the core's four matrix units.
  const double units = std::min(1.0, grid.threads / (4 * pricer.device.warp_size));
  const double busy = std::max(multiplying / units, feeding) / pricer.Microseconds(1) / grid.blocks;
  const double work_in_trip = busy / loop.trips + constants.trip_cycles;
  const double wait = pricer.LoadCycles() * constants.trip_wait;
  const double trip = loop.stages < 2
                          ? work_in_trip + wait
                          : std::max(work_in_trip, (work_in_trip + wait) / (loop.stages - 1));
  return loop.trips * trip + constants.tile_cycles +
         loop.m * loop.n * matrix.result_bytes * constants.tile_store_cycles;
}

// `in_flight` is the share of the requests that are under way at once.
void PriceAtomics(Pricer& pricer, double in_flight) {
  const target::ModelConstants& constants = pricer.constants;
  const Atomics& atomics = *pricer.work.atomics;
  double cycles = atomics.requests * constants.atomic_cycles;
  if (!atomics.native) {
    const double rivals = atomics.requests * in_flight / (atomics.target_bytes / 4);
    cycles = atomics.requests * constants.swap_cycles * (1 + rivals * constants.swap_retries);
  }
  pricer.term(Resource::kL2) += pricer.Microseconds(cycles / pricer.device.cores);
  // L2 updates a line for one request at a time.
  const double on_line = atomics.requests / std::ceil(atomics.target_bytes / kLineBytes);
  pricer.term(Resource::kLatency) += pricer.Microseconds(on_line * constants.conflict_cycles);
}

}  // namespace

void PriceGenerated(Pricer& pricer) {
  const KernelWork& work = pricer.work;
  const target::Device& device = pricer.device;
  const target::ModelConstants& constants = pricer.constants;
  const Grid& grid = work.grid;
  const double threads = std::ceil(grid.threads / device.warp_size) * device.warp_size;
  const double blocks_on_core = pricer.BlocksOnBusiestCore(grid.blocks);
  const double share = blocks_on_core / grid.blocks;
  // As if every core were as busy as the busiest.
  const double scale = share * device.cores * threads / grid.threads;

  const double lanes = grid.blocks * grid.threads;
  const double slots = IssueSlots(work.operations, constants) + lanes * constants.thread_slots;
  pricer.term(Resource::kVector) =
      scale * pricer.VectorUs(slots, work.operations.f64) +
      pricer.Microseconds(share * work.spilled_bytes * constants.spill_cycles);
  const double special_rate = device.calibration.special_ops > 0
                                  ? device.calibration.special_ops
                                  : kSpecialUnitsInCore * device.cores * device.clock_ghz * 1e9;
  pricer.term(Resource::kSpecial) = scale * work.operations.special / special_rate * 1e6;
  const double port_cycles =
      std::max((work.l2_read_bytes + work.l2_write_bytes) / constants.port_bytes,
               work.l1_lines * constants.line_cycles);
  pricer.term(Resource::kL2) =
      std::max(pricer.term(Resource::kL2), pricer.Microseconds(share * port_cycles));

  const double loads = work.chain.dependent_loads +
                       work.chain.loop_trips * WaitShare(work.family, constants) +
                       work.chain.store_trips * constants.store_wait +
                       work.chain.guarded_loads * constants.guard_wait;
  double life = constants.block_cycles + work.chain.barriers * constants.barrier_cycles +
                slots / lanes * constants.dependent_cycles;
  if (work.l2_read_bytes > 0) life += loads * pricer.LoadCycles();
  if (work.tile_loop) life += PriceTileLoop(pricer, share);

  const double resident = ResidentBlocks(grid, threads, device);
  pricer.time.blocks = static_cast<int64_t>(std::min(grid.blocks, 1e18));
  pricer.time.waves = grid.blocks / (resident * device.cores);
  const double waves = std::ceil(blocks_on_core / resident);
  pricer.term(Resource::kLatency) =
      pricer.Microseconds(std::max({waves * life, blocks_on_core * constants.dispatch_cycles}));
  if (work.atomics) PriceAtomics(pricer, std::min(1.0, 1 / pricer.time.waves));
  if (pricer.surroundings.after_convolution && device.IsAtLeast(9) &&
      work.family != Family::kTriton) {
    pricer.term(Resource::kLaunch) += constants.early_start_us;
  }
  pricer.Join(constants.overlap);
}

}  // namespace hlod::latency::model
