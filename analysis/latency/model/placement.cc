#include "analysis/latency/model/placement.h"

#include <algorithm>
#include <span>
#include <utility>

#include <absl/container/flat_hash_map.h>

namespace hlod::latency::model {
namespace {

// Further than any cache reaches.
constexpr double kNeverSeen = 1e15;

// An instruction's array, or one of its tuple's.
using BufferKey = std::pair<InstructionId, int64_t>;

// The bytes that each step was the last to touch, with sums over ranges of steps (a Fenwick tree).
class RecencyStack {
 public:
  explicit RecencyStack(size_t steps) : sums_(steps + 1, 0) {}

  void Add(size_t step, double bytes) {
    for (size_t index = step + 1; index < sums_.size(); index += index & -index) {
      sums_[index] += bytes;
    }
  }
  double Before(size_t step) const {
    double sum = 0;
    for (size_t index = step; index > 0; index -= index & -index) sum += sums_[index];
    return sum;
  }

 private:
  std::vector<double> sums_;
};

// Replays one computation's accesses. A reuse distance counts the distinct bytes touched between
// two accesses, each of which is taken to be in the middle of its kernel.
class ReuseTracker {
 public:
  ReuseTracker(const Module& module, const Computation& computation,
               const PerInstruction<BufferKey>& buffers, const PerComputation<double>& footprints)
      : module_(module),
        computation_(computation),
        buffers_(buffers),
        footprints_(footprints),
        stack_(2 * computation.instructions.size()) {}

  void Run(std::span<PlacedKernel> kernels) {
    auto next = kernels.begin();
    for (InstructionId id : computation_.instructions) {
      if (next != kernels.end() && next->id == id) {
        if (*next->work) Access(**next->work, *next);
        ++next;
      } else if (!module_[id].callees().empty()) {
        double bytes = 0;
        for (ComputationId callee : module_[id].callees()) bytes += footprints_[callee];
        Touch({id, -1}, bytes);
      }
      ++step_;
    }
  }

  // What one iteration of a loop returns is what the next one starts from.
  void CarryOver() {
    const Instruction& root = module_[computation_.root];
    if (!root.Is(Opcode::kTuple) || computation_.parameters.empty()) return;
    for (size_t index = 0; index < root.operands().size(); ++index) {
      const auto found = touches_.find(buffers_[root.operand(index)]);
      const BufferKey carried = {computation_.parameters.front(), index};
      if (found == touches_.end() || found->first == carried) continue;
      const LastTouch result = found->second;
      touches_.erase(found);
      Touch(carried, 0);
      touches_[carried] = result;
    }
  }

  double footprint() const { return stack_.Before(step_); }

 private:
  struct LastTouch {
    size_t step = 0;
    double bytes = 0;
  };

  void Touch(const BufferKey& buffer, double bytes) {
    LastTouch& last = touches_[buffer];
    stack_.Add(last.step, -last.bytes);
    stack_.Add(step_, bytes);
    last = {step_, bytes};
  }

  double DistanceTo(const BufferKey& buffer, double own_footprint) const {
    const auto found = touches_.find(buffer);
    if (found == touches_.end()) return kNeverSeen;
    const size_t step = found->second.step;
    const double middle = (stack_.Before(step) + stack_.Before(step + 1)) / 2;
    return std::max(0.0, stack_.Before(step_) - middle) + own_footprint / 2;
  }

  void Access(const KernelWork& work, PlacedKernel& kernel) {
    const Instruction& instruction = module_[kernel.id];
    const double footprint = work.footprint();
    const auto buffer_of = [&](const Transfer& read) {
      const std::span<const InstructionId> operands = instruction.operands();
      return buffers_[operands[std::min<size_t>(read.position, operands.size() - 1)]];
    };
    // A part of an array is warm if all of it was touched lately, but not because another part was.
    const auto is_part = [](const Transfer& each) {
      return each.moved_bytes < 0.75 * each.array_bytes;
    };
    const auto part_key = [&](const Transfer& read) {
      return BufferKey(kernel.id, -2 - read.position);
    };
    kernel.reuse_distances.clear();
    if (instruction.operands().empty() && !work.reads.empty()) return;
    for (const Transfer& read : work.reads) {
      double distance = DistanceTo(buffer_of(read), footprint);
      // Each iteration of a loop takes another part, and each run of the module the same one.
      if (is_part(read) && computation_.id == module_.entry().id) {
        distance = std::min(distance, DistanceTo(part_key(read), footprint));
      }
      kernel.reuse_distances.push_back(distance);
    }
    for (const Transfer& read : work.reads) {
      Touch(is_part(read) ? part_key(read) : buffer_of(read),
            std::min(read.moved_bytes, read.array_bytes));
    }
    for (const Transfer& write : work.writes) {
      const int64_t part = -2 - std::ssize(instruction.operands()) - write.position;
      Touch({kernel.id, is_part(write) ? part : write.position}, write.moved_bytes);
    }
  }

  const Module& module_;
  const Computation& computation_;
  const PerInstruction<BufferKey>& buffers_;
  const PerComputation<double>& footprints_;
  RecencyStack stack_;
  absl::flat_hash_map<BufferKey, LastTouch> touches_;
  size_t step_ = 0;
};

// The buffer that `instruction` stands for, given those of its operands.
BufferKey BufferOf(const Module& module, const Instruction& instruction,
                   const PerInstruction<BufferKey>& buffers) {
  if (instruction.Is(Opcode::kBitcast) || instruction.Is(Opcode::kOptBarrier)) {
    return buffers[instruction.operand(0)];
  }
  if (!instruction.Is(Opcode::kGetTupleElement)) return {instruction.id(), 0};
  const Instruction& tuple = module[buffers[instruction.operand(0)].first];
  const int64_t index = instruction.tuple_index();
  if (tuple.Is(Opcode::kTuple) && index < std::ssize(tuple.operands())) {
    return buffers[tuple.operand(index)];
  }
  return {tuple.id(), index};
}

bool IsLoopBody(const Module& module, const Uses& uses, ComputationId id) {
  return std::ranges::any_of(uses.callers(id), [&](InstructionId caller) {
    return module[caller].Is(Opcode::kWhile) && module[caller].callee() == id;
  });
}

}  // namespace

std::vector<PlacedKernel> PlaceKernels(const Module& module, const Uses& uses,
                                       const ContentKeys& keys, const target::Device& device,
                                       KernelCache& cache, const Cancellation& cancellation) {
  std::vector<PlacedKernel> kernels;
  PerInstruction<BufferKey> buffers(module.instruction_count());
  PerComputation<double> footprints(module.computation_count());
  for (const Computation& computation : module.computations()) {
    if (uses.role(computation.id) != ComputationRole::kExecuted) continue;
    const size_t first = kernels.size();
    for (InstructionId id : computation.instructions) {
      buffers[id] = BufferOf(module, module[id], buffers);
      if (!IsKernel(module, module[id])) continue;
      cancellation.Check();
      auto work = cache.GetOrCompute<std::optional<KernelWork>>(
          CombineKeys(keys.Of(id), device.fingerprint), [&]() -> std::optional<KernelWork> {
            if (module[id].Is(Opcode::kUnknown)) return std::nullopt;
            return DescribeKernel(KernelView::Of(module, id), device);
          });
      kernels.push_back({.id = id, .work = std::move(work)});
    }
    ReuseTracker tracker(module, computation, buffers, footprints);
    const std::span<PlacedKernel> own = std::span(kernels).subspan(first);
    tracker.Run(own);
    footprints[computation.id] = tracker.footprint();
    const bool loops = IsLoopBody(module, uses, computation.id);
    if (loops) tracker.CarryOver();
    if (loops || computation.id == module.entry().id) tracker.Run(own);
  }
  return kernels;
}

}  // namespace hlod::latency::model
