// The instruction under examination, with the tests that the rules of many opcodes share.
//
// A rule reads top to bottom and stops at its first complaint, which is thrown. Messages are built
// only then, so that valid instructions cost a few comparisons.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <absl/strings/str_format.h>

#include "analysis/diagnostics/format.h"
#include "analysis/diagnostics/rule_ids.h"
#include "analysis/ir/module.h"
#include "analysis/verify/report.h"

namespace hlod::verify {

// Ends a rule. It has no error when the cause is reported elsewhere, or when XLA lets pass what
// the engines could not work with.
struct Rejection {
  std::optional<Diagnostic> error;
  // Set when the error is about this operand alone, so that faults of others cannot be its cause.
  InstructionId sole_operand;
};

// A set of dimension numbers; ranks are at most 64.
using DimensionSet = uint64_t;
inline bool Contains(DimensionSet set, int64_t dimension) {
  return (set >> dimension & 1) != 0;
}

// Whether two types are one, or both real floating point.
bool SameKind(ElementType left, ElementType right);
ElementType WiderOf(ElementType left, ElementType right);
// The one shape, or else a tuple of them.
Shape OneOrTuple(std::vector<Shape> shapes);

// Runs tests that XLA's verifier does not make. What they find is a warning.
template <typename Tests>
void BeyondXla(Tests tests) {
  try {
    tests();
  } catch (Rejection& rejection) {
    if (rejection.error) {
      rejection.error->rule = Rule::kUncheckedMistake;
      rejection.error->severity = InfoOf(Rule::kUncheckedMistake).severity;
    }
    throw;
  }
}

class Checker {
 public:
  // With `inferred`, the result shape is stored there in place of being compared.
  Checker(const Module& module, const Instruction& instruction,
          std::optional<Shape>* inferred = nullptr)
      : module_(module), instruction_(instruction), inferred_(inferred) {}

  const Module& module() const { return module_; }
  const Instruction& instruction() const { return instruction_; }
  Opcode opcode() const { return instruction_.syntax().opcode; }
  std::string_view opcode_name() const { return NameOf(opcode()); }
  size_t operand_count() const { return instruction_.operands().size(); }
  const Instruction& operand(size_t index) const;
  const Shape& shape(size_t operand_index) const { return operand(operand_index).shape(); }
  // The written shape, for rules that it is an input of. They infer nothing.
  const Shape& result() const;
  const Shape& ArrayResult() const;
  // The written element type where XLA leaves it free, else `inferred`.
  ElementType FreeType(ElementType inferred) const;

  // Operands.
  const Shape& Array(size_t index) const;
  const Shape& Scalar(size_t index) const;
  void RequireOperand(size_t index, const Shape& expected, Precision precision) const;
  void RequireSameKind(size_t index, size_t reference) const;
  void RequireSameDims(size_t index, size_t reference) const;
  // `wanted` completes "takes ...".
  void RequireType(size_t index, bool holds, std::string_view wanted) const;

  // Attributes.
  void RequireDimension(Attr key, int64_t dimension, const Shape& of) const;
  // In range and not repeated, nor in `taken`. Returns them together with `taken`.
  DimensionSet RequireDistinct(Attr key, const Dims& dims, int rank, DimensionSet taken = 0) const;
  void RequireOnePerDimension(Attr key, size_t entries, const Shape& of) const;
  // The single entry of `dimensions`.
  int64_t OneDimension(const Shape& of) const;
  // Arithmetic on sizes, which refuses an overflow.
  int64_t Add(int64_t left, int64_t right) const;
  int64_t Multiply(int64_t left, int64_t right) const;

  // Callees. One that is damaged, or whose parameters are misnumbered, ends the rule.
  const Computation& Callee(size_t index) const;
  const Shape& Returned(size_t callee) const { return module_[Callee(callee).root].shape(); }
  void RequireParameterCount(size_t callee, size_t count) const;
  void RequireParameter(size_t callee, size_t number, const Shape& passed, Precision) const;
  void RequireReturn(size_t callee, const Shape& expected, Precision precision) const;

  // The rule's conclusion.
  void Expect(const Shape& expected, Precision precision = Precision::kMixed) const;
  void ExpectArray(ElementType type, std::span<const int64_t> dims) const;
  // The dimensions of the array `like`.
  void ExpectLike(const Shape& like, ElementType type) const;
  // Where XLA discards the written shape, so that a wrong one is only a warning.
  void ExpectQuietly(const Shape& expected) const;

  std::string_view OperandText(size_t index) const;
  std::string_view CalleeText(size_t index) const;
  std::string_view Item(Attr key, size_t index) const {
    return ItemOf(instruction_.Text(key), index);
  }

  template <typename... Args>
  [[noreturn]] void Fail(Rule rule, std::string_view piece, const absl::FormatSpec<Args...>& format,
                         const Args&... args) const {
    Reject(Error(rule, piece, absl::StrFormat(format, args...)));
  }
  template <typename... Args>
  [[noreturn]] void FailAttribute(Attr key, const absl::FormatSpec<Args...>& format,
                                  const Args&... args) const {
    Fail(Rule::kBadDimensions, instruction_.Text(key), format, args...);
  }
  template <typename... Args>
  [[noreturn]] void FailResult(const absl::FormatSpec<Args...>& format, const Args&... args) const {
    Fail(Rule::kShapeMismatch, instruction_.syntax().shape_text, format, args...);
  }
  // Says "%name is <shape>, but " before the rest.
  template <typename... Args>
  [[noreturn]] void FailOperand(size_t index, const absl::FormatSpec<Args...>& format,
                                const Args&... args) const {
    RejectOperand(Rule::kOperandMismatch, index, absl::StrFormat(format, args...));
  }
  [[noreturn]] void FailOperandCount(std::string_view wanted) const;
  Diagnostic Error(Rule rule, std::string_view piece, std::string message) const;
  [[noreturn]] static void Reject(std::optional<Diagnostic> error = std::nullopt,
                                  InstructionId sole_operand = {});

 private:
  [[noreturn]] void RejectOperand(Rule rule, size_t index, std::string_view reason) const;
  void RequireWithinLimits(const Shape& shape) const;

  const Module& module_;
  const Instruction& instruction_;
  std::optional<Shape>* inferred_;
};

}  // namespace hlod::verify
