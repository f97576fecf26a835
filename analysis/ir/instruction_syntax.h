// One instruction as it is written, apart from its surroundings. Versions of a document share these
// records. Every view is a piece of the document, which `Module::SpanOf` turns into a position.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "analysis/ir/attribute.h"
#include "analysis/ir/opcode.h"
#include "analysis/ir/shape.h"

namespace hlod {

// A use of an instruction or a computation.
struct Reference {
  enum class Kind : uint8_t { kOperand, kCallee, kControlPredecessor };

  // Without `%`; "t#3" for a tuple element; the whole text of what is written in place.
  std::string_view name() const { return {name_begin, name_size}; }
  // With the shape and the `%` before the name, where written.
  std::string_view text() const { return {name_begin - prefix_size, prefix_size + name_size}; }

  const char* name_begin = nullptr;
  const Shape* written_shape = nullptr;
  uint32_t name_size = 0;
  uint32_t prefix_size = 0;
  uint32_t name_hash = 0;
  Kind kind = Kind::kOperand;
  bool in_place = false;       // A nested instruction or an inline computation.
  Attr attr = Attr::kUnknown;  // The attribute that names a callee.
};

enum class Spelling : uint8_t {
  kLine,          // `name = ...`, the usual way.
  kNested,        // An operand written in place. Its name is its opcode.
  kTupleElement,  // The `t#3` in an operand list; one instruction for the first such use.
  kImplied,       // Made for async sugar, for a lone instruction's operand, or by a pass.
};

struct InstructionSyntax {
  std::string_view text;         // All of it, `ROOT` included.
  std::string_view name;         // Without `%`.
  std::string_view shape_text;   // Empty, at the opcode, when the shape is left out.
  std::string_view opcode_text;  // As written, so `reduce-scatter-start` for sugar.
  std::string_view arguments;    // Between the parentheses: operands, a literal or a number.
  // Operands in order, then callees (see `Instruction::callees`), then control predecessors.
  std::span<const Reference> references;
  // For async sugar, those of the wrapped instruction.
  std::span<const Attribute> attributes;
  const Shape* shape = nullptr;  // Null when left out or broken.
  uint32_t name_hash = 0;
  int32_t parameter_number = -1;
  Opcode opcode = Opcode::kUnknown;
  Opcode wrapped = Opcode::kUnknown;  // What async sugar stands for.
  Spelling spelling = Spelling::kLine;
  bool is_root = false;
  bool broken = false;  // It has a syntax error; the fields hold what was read before that.
};

}  // namespace hlod
