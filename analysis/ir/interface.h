// What a module or an instruction declares about its buffers: layouts, aliases and donors.

#pragma once

#include <optional>
#include <vector>

#include "analysis/ir/module.h"

namespace hlod {

class Cursor;

// A part of an output that shares its buffer with a part of an operand or entry parameter.
struct BufferAlias {
  ShapeIndex output;  // Empty for a donor.
  int64_t operand = 0;
  ShapeIndex operand_index;
  std::string_view text;
};

struct WrittenShape {
  Shape shape;
  std::string_view text;
};

struct ProgramShape {
  std::vector<WrittenShape> parameters;
  WrittenShape result;
};

std::optional<ProgramShape> EntryLayoutOf(const Module& module);
std::vector<BufferAlias> InputOutputAliasesOf(const Module& module);
std::vector<BufferAlias> BufferDonorsOf(const Module& module);
// `output_to_operand_aliasing`.
std::vector<BufferAlias> OperandAliasesOf(const Instruction& instruction);
std::vector<WrittenShape> OperandLayoutConstraintsOf(const Instruction& instruction);

ProgramShape ReadProgramShape(Cursor& cursor);
std::vector<WrittenShape> ReadShapeList(Cursor& cursor);
std::vector<BufferAlias> ReadAliases(Cursor& cursor);
std::vector<BufferAlias> ReadDonors(Cursor& cursor);

}  // namespace hlod
