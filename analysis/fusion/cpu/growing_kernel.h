// A kernel that XLA:CPU's pass grows from its root, and what the rules need to know of its inputs.

#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "analysis/ir/kernel_view.h"

namespace hlod::fusion::cpu {

class GrowingKernel {
 public:
  // A value that the kernel reads from memory.
  struct Input {
    // For each member that reads it: the member, or the fusion whose body has that member.
    absl::InlinedVector<InstructionId, 2> readers;
    int last_reader = -1;  // Keeps a member that reads it twice from counting twice.
    bool reused = false;
    // The members whose index expressions reach it, by the order that they joined in.
    absl::InlinedVector<int, 2> sources;
    double index_patterns = 0;  // The sum of those members' own.
  };

  // Starts from one instruction, or from the body of a fusion that the text has.
  GrowingKernel(const Module& module, const Instruction& root);

  // Copies in one of the inputs.
  void Join(InstructionId producer, FusionKind kind);

  const Instruction& root() const { return root_; }
  FusionKind kind() const { return kind_; }
  // In the order that they joined, the root first. An instruction may have joined twice.
  const std::vector<InstructionId>& members() const { return members_; }
  const absl::flat_hash_map<InstructionId, Input>& inputs() const { return inputs_; }
  int reduce_count() const { return reduce_count_; }
  // The input that a `dynamic-update-slice` at the root overwrites, or an invalid id.
  InstructionId overwritten() const { return found_update_ ? trail_ : InstructionId(); }

  KernelView View() const;

 private:
  void OpenBody();
  // `operands` stand for those of `member`, and `owner` is its instruction outside any body.
  void Absorb(const Instruction& member, std::span<const InstructionId> operands,
              InstructionId owner);
  void AddSource(Input& input, int source);
  void FollowTrail(const Instruction& member, std::span<const InstructionId> operands);

  const Module& module_;
  const Instruction& root_;
  FusionKind kind_ = FusionKind::kLoop;
  std::vector<InstructionId> members_;
  absl::flat_hash_map<InstructionId, Input> inputs_;
  std::vector<double> source_patterns_;
  int reduce_count_ = 0;
  // Where the walk from the root, through bitcasts and one update, has got to.
  InstructionId trail_;
  bool found_update_ = false;
};

}  // namespace hlod::fusion::cpu
