#include "analysis/ir/interface.h"

#include <utility>

#include "analysis/ir/cursor.h"
#include "analysis/ir/shape_reader.h"

namespace hlod {
namespace {

WrittenShape ReadWrittenShape(Cursor& cursor, bool strict) {
  const char* begin = cursor.NextToken();
  Shape shape = ReadShape(cursor, strict);
  return {std::move(shape), cursor.Since(begin)};
}

ShapeIndex ReadShapeIndex(Cursor& cursor) {
  const Dims steps = cursor.Integers();
  return {steps.begin(), steps.end()};
}

// `(0, {1})`, perhaps with a kind of alias.
void ReadAliasedPart(Cursor& cursor, BufferAlias& alias) {
  static constexpr std::string_view kAliasKinds[] = {"may-alias", "must-alias"};
  cursor.Expect('(');
  alias.operand = cursor.Integer();
  cursor.Expect(',');
  alias.operand_index = ReadShapeIndex(cursor);
  if (cursor.Take(',')) cursor.OneOf(kAliasKinds, "a kind of alias");
  cursor.Expect(')');
}

std::vector<BufferAlias> ReadAliasList(Cursor& cursor, bool with_output) {
  std::vector<BufferAlias> aliases;
  cursor.Expect('{');
  while (cursor.Peek() != '}') {
    const char* begin = cursor.NextToken();
    BufferAlias& alias = aliases.emplace_back();
    if (with_output) {
      alias.output = ReadShapeIndex(cursor);
      cursor.Expect(':');
    }
    ReadAliasedPart(cursor, alias);
    alias.text = cursor.Since(begin);
    if (!cursor.Take(',')) break;
  }
  cursor.Expect('}');
  return aliases;
}

}  // namespace

ProgramShape ReadProgramShape(Cursor& cursor) {
  ProgramShape program;
  cursor.Expect('{');
  cursor.List('(', ')', [&] { program.parameters.push_back(ReadWrittenShape(cursor, true)); });
  cursor.Expect("->");
  program.result = ReadWrittenShape(cursor, true);
  cursor.Expect('}');
  return program;
}

std::vector<WrittenShape> ReadShapeList(Cursor& cursor) {
  std::vector<WrittenShape> shapes;
  cursor.List('{', '}', [&] { shapes.push_back(ReadWrittenShape(cursor, false)); });
  return shapes;
}

std::vector<BufferAlias> ReadAliases(Cursor& cursor) {
  return ReadAliasList(cursor, true);
}

std::vector<BufferAlias> ReadDonors(Cursor& cursor) {
  return ReadAliasList(cursor, false);
}

std::optional<ProgramShape> EntryLayoutOf(const Module& module) {
  const std::string_view text = module.header().Text(Attr::kEntryComputationLayout);
  if (text.empty()) return std::nullopt;
  return Decode(text, ReadProgramShape);
}

std::vector<BufferAlias> InputOutputAliasesOf(const Module& module) {
  return Decode(module.header().Text(Attr::kInputOutputAlias), ReadAliases);
}

std::vector<BufferAlias> BufferDonorsOf(const Module& module) {
  return Decode(module.header().Text(Attr::kBufferDonor), ReadDonors);
}

std::vector<BufferAlias> OperandAliasesOf(const Instruction& instruction) {
  return Decode(instruction.Text(Attr::kOutputToOperandAliasing), ReadAliases);
}

std::vector<WrittenShape> OperandLayoutConstraintsOf(const Instruction& instruction) {
  return Decode(instruction.Text(Attr::kOperandLayoutConstraints), ReadShapeList);
}

}  // namespace hlod
