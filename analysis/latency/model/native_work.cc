#include "analysis/latency/model/native_work.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "analysis/emitter/emitter.h"
#include "analysis/latency/model/walk.h"

namespace hlod::latency::model {
namespace {

using emitter::Emitter;

// Past this many, a node's walks are counted but no longer told apart, which keeps the pass linear.
constexpr size_t kMaxWalks = 32;
// What one core's L1 keeps for one input.
constexpr double kL1Bytes = 96 << 10;
// A division by a constant, its remainder, and a multiply-add, for each axis past the first.
constexpr double kInstructionsPerAxis = 4;
// The compiler unrolls a loop this short, so that its loads wait together.
constexpr double kUnrolledTrips = 8;

// Sends walks from the roots to the inputs, and adds up what each node costs along its walks.
class NativeCounter {
 public:
  NativeCounter(const KernelView& kernel, const target::Device& device)
      : kernel_(kernel),
        device_(device),
        choice_(emitter::ChooseEmitter(kernel, device.warp_size)),
        launch_(emitter::LaunchOf(kernel, choice_, device).value_or(emitter::Launch())),
        walks_(kernel.size()),
        is_hero_(kernel.size(), false) {}

  KernelWork Count() && {
    work_ = WholeArrayWork(kernel_, FamilyOfEmitter());
    work_.l2_read_bytes = work_.l2_write_bytes = 0;
    work_.grid.blocks = std::max<double>(launch_.blocks, 1);
    work_.grid.threads = std::max<double>(launch_.threads, 1);
    for (size_t output = 0; output < kernel_.roots().size(); ++output) SeedRoot(output);
    for (int node = kernel_.size() - 1; node >= kernel_.input_count(); --node) CountMember(node);
    for (int node = 0; node < kernel_.input_count(); ++node) CountInput(node);
    const Axes in_order = Walk::Linear(ShapeOf(kernel_.roots().front())).across;
    work_.elementwise = work_.family == Family::kLoop;
    for (int node = 0; node < kernel_.input_count(); ++node) {
      if (work_.writes.empty() || work_.reads[node].array_bytes != work_.writes.front().array_bytes)
        continue;
      for (const Walk& walk : walks_[node]) work_.elementwise &= walk.across == in_order;
    }
    return std::move(work_);
  }

 private:
  Family FamilyOfEmitter() const {
    switch (choice_.emitter) {
      case Emitter::kInPlaceUpdate:
        return Family::kInPlaceUpdate;
      case Emitter::kReduction:
        return choice_.reduction->kind == reduction::Kind::kRow ? Family::kRowReduction
                                                                : Family::kColumnReduction;
      case Emitter::kTranspose:
        return Family::kTranspose;
      case Emitter::kConcatenate:
        return Family::kConcatenate;
      case Emitter::kScatter:
        return Family::kScatter;
      default:
        return Family::kLoop;
    }
  }

  const Shape& ShapeOf(int node) const { return FirstArray(kernel_[node].shape()); }
  bool Is(int node, Opcode opcode) const {
    return !kernel_.is_input(node) && kernel_[node].Is(opcode);
  }
  double unroll() const { return std::max(launch_.vector_width, 1); }
  double lanes() const { return work_.grid.blocks * work_.grid.threads; }

  void Visit(int node, Walk walk) {
    auto& walks = walks_[node];
    for (Walk& known : walks) {
      if (!known.SameVisits(walk)) continue;
      known.copies = std::max(known.copies, walk.copies);
      return;
    }
    if (walks.size() < kMaxWalks) {
      walks.push_back(std::move(walk));
    } else {
      walks.back().copies = std::min(walks.back().copies + walk.copies, 1e4);
    }
  }

  // How the emitter goes through the operand of its hero.
  Walk HeroWalk(const Shape& operand) const {
    if (work_.family != Family::kColumnReduction) return Walk::Linear(operand);
    const auto [depth, height, width] = choice_.reduction->dims;
    const double strip = device_.warp_size * unroll();
    if (width <= strip) return Walk::Linear(operand);
    const double strips = width / strip;
    return {.across = {{strip, 1},
                       {1.0 * height, 1.0 * width},
                       {strips, strip},
                       {1.0 * depth, 1.0 * height * width}}};
  }

  // The update that a root writes in place, or -1.
  int UpdaterUnder(int node) const {
    while (Is(node, Opcode::kBitcast) || Is(node, Opcode::kGetTupleElement)) {
      node = kernel_.operands(node).front();
    }
    const bool updates =
        Is(node, Opcode::kDynamicUpdateSlice) &&
        (choice_.emitter == Emitter::kInPlaceUpdate || choice_.emitter == Emitter::kMemcpy);
    return updates || Is(node, Opcode::kScatter) ? node : -1;
  }

  void SeedRoot(size_t output) {
    const int root = kernel_.roots()[output];
    if (const int updater = UpdaterUnder(root); updater >= 0) return SeedUpdate(updater, output);
    const int hero = choice_.heroes[output];
    const bool reduces = choice_.emitter == Emitter::kReduction;
    const bool staged = reduces ? Is(hero, Opcode::kReduce)
                                : choice_.emitter == Emitter::kTranspose &&
                                      (Is(hero, Opcode::kTranspose) || Is(hero, Opcode::kCopy));
    if (staged && !is_hero_[hero]) SeedHero(hero);
    const Shape& shape = ShapeOf(root);
    const Walk walk = reduces && !staged ? HeroWalk(shape) : Walk::Linear(shape);
    Visit(root, walk);
    if (reduces && !staged) work_.chain.store_trips = walk.visits() / (lanes() * unroll());
    CountStore(walk.across, shape, kernel_[root].shape().bytes());
  }

  void SeedHero(int hero) {
    is_hero_[hero] = true;
    const std::span<const int> operands = kernel_.operands(hero);
    const size_t inputs = std::max<size_t>(operands.size() / 2, 1);
    const double elements = ShapeOf(operands.front()).element_count();
    for (int operand : operands.first(inputs)) Visit(operand, HeroWalk(ShapeOf(operand)));
    const double trips = elements / (lanes() * unroll());
    work_.chain.loop_trips = std::max(work_.chain.loop_trips, trips);
    if (choice_.emitter == Emitter::kTranspose) {
      double tile = 1;
      for (int64_t size : choice_.transpose->tile) tile *= size;
      work_.operations.shared += 2 * std::max(elements, work_.grid.blocks * tile) / unroll();
      work_.grid.shared_bytes += choice_.transpose->shared_bytes;
      work_.chain.barriers = 1;
      return;
    }
    const Operations combine = OperationsOf(kernel_.module(), kernel_[hero]);
    work_.operations.Add(combine, elements);
    const double outputs = std::max<double>(choice_.reduction->outputs, 1);
    const bool column = work_.family == Family::kColumnReduction;
    const double sharers = column ? device_.warp_size : lanes() / outputs;
    const double steps = std::log2(std::clamp<double>(sharers, 1, device_.warp_size));
    const double shuffles = lanes() * steps * (column ? unroll() : 1);
    Operations step = combine;
    step.shared = inputs;
    step.flops = 0;
    work_.operations.Add(step, shuffles);
    if (column || sharers > device_.warp_size) work_.chain.barriers += 1;
  }

  void SeedUpdate(int updater, size_t output) {
    const std::span<const int> operands = kernel_.operands(updater);
    const bool scatters = Is(updater, Opcode::kScatter);
    const size_t first_update = scatters ? operands.size() / 2 + 1 : 1;
    const Shape& update = ShapeOf(operands[first_update]);
    Axes axes = Walk::Linear(update).across;
    if (scatters) {
      axes = SeedScatter(updater, update);
    } else {
      axes.clear();
      const auto strides = StridesOf(ShapeOf(updater));
      for (int64_t dimension : update.layout.minor_to_major) {
        if (update.dims[dimension] <= 1) continue;
        axes.push_back({static_cast<double>(update.dims[dimension]), strides[dimension]});
      }
    }
    for (int operand : operands.subspan(first_update)) {
      Visit(operand, Walk::Linear(ShapeOf(operand)));
    }
    work_.chain.dependent_loads = 2;
    CountStore(axes, update, update.bytes());
    if (output >= work_.writes.size()) return;
    Transfer& written = work_.writes[output];
    const double touched = FootprintOf(axes, StoredBytes(update), kSectorBytes).bytes();
    written.used_bytes = std::min<double>(written.array_bytes, update.bytes());
    written.moved_bytes = std::min(written.array_bytes, touched);
    // Combining reads what it replaces.
    if (scatters) overwritten_ = {operands.front(), written};
  }

  // Returns the axes of the writes.
  Axes SeedScatter(int node, const Shape& update) {
    const Instruction& scatter = kernel_[node];
    const std::span<const int> operands = kernel_.operands(node);
    double window = 1;
    for (int64_t dimension : scatter.Integers(Attr::kUpdateWindowDims)) {
      window *= std::max<int64_t>(update.dims[dimension], 1);
    }
    const double elements = update.element_count();
    const int indices = operands[operands.size() / 2];
    Visit(indices, Walk::Linear(ShapeOf(indices)));
    const Operations combine = OperationsOf(kernel_.module(), scatter);
    work_.operations.Add(combine, elements);
    work_.operations.addressing += 2 * kInstructionsPerAxis * elements / unroll();
    work_.chain.loop_trips = elements / (lanes() * unroll());
    if (combine.flops > 0 && !scatter.Flag(Attr::kUniqueIndices)) {
      const ElementType type = update.type;
      const bool native = combine.flops == 1 && BitWidth(type) >= 32 && !IsComplex(type);
      // Hopper adds a whole vector of floats at once.
      const bool vectors = native && type == ElementType::kF32 && device_.IsAtLeast(9);
      work_.atomics = {.requests = elements / (vectors ? unroll() : 1),
                       .target_bytes = std::max<double>(ShapeOf(node).bytes(), 1),
                       .native = native};
    }
    return {{window, 1}, {elements / window, Axis::kScattered}};
  }

  // How often a node's code runs: unrolled neighbours share what a broadcast gives them.
  double Issues(const Walk& walk) const {
    const double issues = walk.visits() * walk.idle * walk.copies;
    if (walk.across.empty() || !walk.within.empty()) return issues;
    // What is the same in every trip of a thread's loop is computed before the loop.
    const double trips = std::max(1.0, Visits(walk.across) / (lanes() * unroll()));
    const Axes block = Prefix(walk.across, Visits(walk.across) / work_.grid.blocks);
    const bool invariant = FootprintOf(block, 1, 1).bytes() <= device_.warp_size * unroll();
    const double shared =
        walk.across.front().stride == 0 ? std::min(unroll(), walk.across.front().extent) : 1;
    return issues / shared / (invariant ? trips : 1);
  }

  void CountMember(int node) {
    if (walks_[node].empty() || is_hero_[node]) return;
    const Instruction& member = kernel_[node];
    const Operations each = OperationsOf(kernel_.module(), member);
    const std::span<const int> operands = kernel_.operands(node);
    for (const Walk& walk : walks_[node]) {
      double applications = 1;
      for (size_t position = 0; position < operands.size(); ++position) {
        if (Is(operands[position], Opcode::kConstant) && ShapeOf(operands[position]).is_scalar()) {
          continue;
        }
        Walk next = WalkOfOperand(kernel_.module(), member, position, walk);
        if (choice_.emitter == Emitter::kConcatenate && node == choice_.hero) {
          next.idle = walk.idle;
        } else if (member.Is(Opcode::kConcatenate) || (member.Is(Opcode::kPad) && position == 0)) {
          next.guarded = true;
        }
        if (position == 0) applications = std::max(1.0, Visits(next.within) / Visits(walk.within));
        Visit(operands[position], std::move(next));
      }
      work_.operations.Add(each, Issues(walk) * applications);
    }
    // A constant array is loaded like an input, and is as a rule small enough to stay in cache.
    if (member.Is(Opcode::kConstant)) {
      for (const Walk& walk : walks_[node]) CountRequests(walk, StoredBytes(ShapeOf(node)));
    }
  }

  // The instructions and the cache lines of one load or store.
  void CountRequests(const Walk& walk, double element_bytes) {
    const bool contiguous = !walk.guarded && !walk.across.empty() &&
                            walk.across.front().stride == 1 &&
                            std::fmod(walk.across.front().extent, unroll()) == 0 &&
                            std::fmod(walk.offset, unroll()) == 0;
    const double issues = Issues(walk) / (contiguous ? unroll() : 1);
    work_.operations.memory += issues;
    const Axes warp = Prefix(walk.across, device_.warp_size * unroll());
    const double lines = FootprintOf(warp, element_bytes, kLineBytes).bytes() / kLineBytes;
    work_.l1_lines += issues / device_.warp_size * std::min<double>(lines, device_.warp_size);
    // Equal splits of the thread's index are computed once, whichever arrays they address.
    double split = 1;
    for (size_t axis = 0; axis + 1 < walk.across.size(); ++axis) {
      split *= walk.across[axis].extent;
      const double uses = Visits(walk.across) / (std::fmod(split, unroll()) == 0 ? unroll() : 1);
      const bool known = std::ranges::find(splits_, split) != splits_.end();
      if (!known && splits_.size() < kMaxWalks) splits_.push_back(split);
      work_.operations.addressing += uses * (known ? 1 : kInstructionsPerAxis);
    }
  }

  void CountStore(const Axes& axes, const Shape& shape, double bytes) {
    const double element_bytes = StoredBytes(shape);
    CountRequests({.across = axes}, element_bytes);
    const Axes warp = Prefix(axes, device_.warp_size * unroll());
    const Footprint touched = FootprintOf(warp, element_bytes, kSectorBytes);
    const double warps = Visits(axes) / Visits(warp);
    work_.l2_write_bytes += std::max(bytes, warps * touched.bytes());
    if (Visits(warp) * element_bytes < touched.bytes()) {
      work_.partial_sectors += warps * touched.runs;
    }
  }

  // A loop that goes back over more than L2 holds reads it from DRAM again.
  double DramBytes(const Walk& walk, double element_bytes, double array_bytes) const {
    const Axes axes = walk.all_axes();
    Axes inner;
    double bytes = FootprintOf(inner, element_bytes, kDramBytes).bytes();
    for (const Axis& axis : axes) {
      inner.push_back(axis);
      bytes = std::min(array_bytes, FootprintOf(inner, element_bytes, kDramBytes).bytes());
      if (bytes > device_.l2_bytes / 2.0) break;
    }
    return bytes * Visits(axes) / Visits(inner);
  }

  void CountInput(int node) {
    Transfer& read = work_.reads[node];
    const double element_bytes = StoredBytes(ShapeOf(node));
    double used = 0;
    double moved = 0;
    double repeated = 0;
    double from_l2 = 0;
    const std::vector<Walk>& walks = walks_[node];
    for (const Walk& walk : walks_[node]) {
      CountRequests(walk, element_bytes);
      if (walk.guarded) work_.chain.guarded_loads += Issues(walk) / lanes();
      const double trips = Visits(walk.within);
      if (trips > kUnrolledTrips) work_.chain.loop_trips = std::max(work_.chain.loop_trips, trips);
      work_.chain.dependent_loads = std::max(work_.chain.dependent_loads, 1.0 + walk.indirections);

      Axes block = Prefix(walk.across, Visits(walk.across) / work_.grid.blocks);
      block.insert(block.end(), walk.within.begin(), walk.within.end());
      const Footprint each_block = FootprintOf(block, element_bytes, kSectorBytes);
      const double blocks = std::min(work_.grid.blocks, Visits(walk.across));
      // The neighbours of a stencil find each other's lines in L1.
      const bool near = std::any_of(walks.data(), &walk, [&](const Walk& earlier) {
        return std::abs(earlier.offset - walk.offset) * element_bytes < each_block.run_bytes / 2;
      });
      if (!near) {
        from_l2 += blocks * std::min(each_block.bytes(), read.array_bytes) * walk.copies;
        work_.scattered_runs += blocks * (each_block.runs - 1);
      }
      used += FootprintOf(walk.all_axes(), element_bytes, element_bytes).bytes() * walk.copies;
      const double dram = DramBytes(walk, element_bytes, read.array_bytes);
      moved += dram * walk.copies;
      repeated = std::max(repeated, dram);
    }
    read.used_bytes = std::min(used, read.array_bytes);
    read.moved_bytes = std::max(std::min(moved, read.array_bytes), repeated);
    if (read.moved_bytes <= kL1Bytes) from_l2 = std::min(from_l2, read.moved_bytes * device_.cores);
    work_.l2_read_bytes += from_l2;
    if (overwritten_.first == node) {
      read.used_bytes = overwritten_.second.used_bytes;
      read.moved_bytes = overwritten_.second.moved_bytes;
    }
  }

  const KernelView& kernel_;
  const target::Device& device_;
  const emitter::EmitterChoice choice_;
  const emitter::Launch launch_;
  std::vector<std::vector<Walk>> walks_;
  std::vector<bool> is_hero_;
  std::vector<double> splits_;
  std::pair<int, Transfer> overwritten_ = {-1, {}};
  KernelWork work_;
};

}  // namespace

KernelWork DescribeNative(const KernelView& kernel, const target::Device& device) {
  return NativeCounter(kernel, device).Count();
}

KernelWork DescribeUntiled(const KernelView& kernel) {
  constexpr double kElementsInBlock = 2048;
  KernelWork work = WholeArrayWork(kernel, Family::kTriton);
  std::vector<double> wanted(kernel.input_count(), 0);
  double largest = 1;
  for (int node = kernel.input_count(); node < kernel.size(); ++node) {
    const Instruction& member = kernel[node];
    const bool slices = member.Is(Opcode::kSlice) || member.Is(Opcode::kDynamicSlice);
    double elements = FirstArray(member.shape()).element_count();
    for (int operand : kernel.operands(node)) {
      const Shape& shape = kernel[operand].shape();
      if (member.Is(Opcode::kReduce)) elements = std::max<double>(elements, shape.element_count());
      if (kernel.is_input(operand)) wanted[operand] += (slices ? member.shape() : shape).bytes();
    }
    work.operations.Add(OperationsOf(kernel.module(), member), elements);
    largest = std::max(largest, elements);
  }
  work.l2_read_bytes = 0;
  for (int node = 0; node < kernel.input_count(); ++node) {
    Transfer& read = work.reads[node];
    read.used_bytes = read.moved_bytes = std::min(read.array_bytes, wanted[node]);
    work.l2_read_bytes += read.used_bytes;
  }
  work.grid.blocks = std::ceil(largest / kElementsInBlock);
  return work;
}

}  // namespace hlod::latency::model
