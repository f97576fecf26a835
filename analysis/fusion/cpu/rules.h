// XLA:CPU's decision for one operand of one consumer.

#pragma once

#include <optional>

#include "analysis/fusion/cpu/growing_kernel.h"
#include "analysis/fusion/plan.h"
#include "analysis/ir/uses.h"

namespace hlod::fusion::cpu {

// Who reads each value in the graph as it stands, which changes while the pass runs.
struct Readership {
  int users = 0;    // A kernel counts once.
  int readers = 0;  // A kernel counts once for each member that reads the value.
};

struct Producer {
  // What would join the consumer. In a compiled module, the root of the kernel that makes `value`.
  const Instruction& op;
  // The consumer's operand.
  const Instruction& value;
  Readership readership;
};

struct Consumer {
  const Instruction& root;
  // Null while the consumer is a plain instruction.
  const GrowingKernel* kernel = nullptr;
};

class Rules {
 public:
  // `readership` is read at each decision.
  Rules(const Module& module, const PerInstruction<Readership>& readership, bool may_duplicate)
      : module_(module), readership_(readership), may_duplicate_(may_duplicate) {}

  // The first rule that refuses. Neither side may be opaque.
  std::optional<Refusal> Refuse(const Producer& producer, const Consumer& consumer) const;
  std::optional<Refusal> Refuse(InstructionId producer, const Consumer& consumer) const {
    return Refuse({module_[producer], module_[producer], readership_[producer]}, consumer);
  }

  // Whether the two make a `kOutput` kernel.
  bool IsOutputFusible(InstructionId producer, const Instruction& consumer) const;

 private:
  std::optional<Refusal> RefuseByCost(const Producer& producer, const Consumer& consumer) const;
  std::optional<Refusal> RefuseInPlace(const Producer& producer, const Consumer& consumer) const;
  std::optional<Refusal> RefuseBySize(const Producer& producer, const GrowingKernel& kernel) const;
  bool TakesProducers(const Consumer& consumer, InstructionId value) const;

  const Module& module_;
  const PerInstruction<Readership>& readership_;
  bool may_duplicate_;
};

// That of the text as written.
PerInstruction<Readership> ReadershipOf(const Module& module, const Uses& uses);

}  // namespace hlod::fusion::cpu
