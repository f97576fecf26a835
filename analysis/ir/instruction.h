// An instruction in its module: what is written, with names resolved and the shape known.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <absl/container/inlined_vector.h>

#include "analysis/ir/ids.h"
#include "analysis/ir/instruction_syntax.h"

namespace hlod {

enum class FusionKind : uint8_t { kLoop, kInput, kOutput, kCustom };
// "kLoop".
std::string_view NameOf(FusionKind kind);

class Instruction {
 public:
  // What engines may rely on: `kUnknown` unless the instruction parsed and passed the verifier's
  // checks, so that its operands, attributes and shapes agree. `syntax().opcode` is as written.
  Opcode opcode() const { return opcode_; }
  bool Is(Opcode opcode) const { return opcode_ == opcode; }
  InstructionId id() const { return id_; }
  ComputationId parent() const { return parent_; }
  std::string_view name() const { return syntax_->name; }
  // Written or inferred; unknown when neither is possible.
  const Shape& shape() const { return *shape_; }
  const InstructionSyntax& syntax() const { return *syntax_; }

  // Always valid ids: a name that is undefined is left out, and `resolved()` is then false.
  std::span<const InstructionId> operands() const { return {inputs_.data(), operand_count_}; }
  InstructionId operand(size_t index) const { return inputs_[index]; }
  std::span<const InstructionId> control_predecessors() const {
    return std::span<const InstructionId>(inputs_).subspan(operand_count_);
  }
  // {body, condition}, {true, false} or the branches, {select, scatter}, or as listed.
  std::span<const ComputationId> callees() const { return callees_; }
  ComputationId callee(size_t index = 0) const { return callees_[index]; }
  // Whether it parsed and every name in it is defined.
  bool resolved() const { return resolved_; }

  // Attributes are decoded on each call. An absent one gives the default.
  const Attribute* Find(Attr key) const;
  bool Has(Attr key) const { return Find(key) != nullptr; }
  // The value as written.
  std::string_view Text(Attr key) const;
  Dims Integers(Attr key) const;
  int64_t Integer(Attr key, int64_t absent = 0) const;
  bool Flag(Attr key, bool absent = false) const;
  // Without quotes and escapes.
  std::string String(Attr key) const;

  Dims dimensions() const { return Integers(Attr::kDimensions); }
  int parameter_number() const { return syntax_->parameter_number; }
  int64_t tuple_index() const { return Integer(Attr::kIndex); }
  FusionKind fusion_kind() const;
  // Without quotes; empty for other opcodes.
  std::string_view custom_call_target() const;
  // A constant's values as written, perhaps `{...}`.
  std::string_view literal() const { return syntax_->arguments; }
  // The value of a real constant of one element.
  std::optional<double> ScalarValue() const;
  // By its own opcode and attributes; callees are not looked at.
  bool HasSideEffect() const;

 private:
  friend class ModuleEditor;

  const InstructionSyntax* syntax_ = nullptr;
  const Shape* shape_ = nullptr;
  absl::InlinedVector<InstructionId, 4> inputs_;  // Operands, then control predecessors.
  absl::InlinedVector<ComputationId, 2> callees_;
  InstructionId id_;
  ComputationId parent_;
  uint32_t operand_count_ = 0;
  Opcode opcode_ = Opcode::kUnknown;
  bool resolved_ = false;
};
static_assert(sizeof(Instruction) <= 80);

}  // namespace hlod
