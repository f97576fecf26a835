#include "analysis/ir/instruction.h"

#include "analysis/ir/cursor.h"

namespace hlod {

std::string_view NameOf(FusionKind kind) {
  return InfoOf(Attr::kKind).words[static_cast<size_t>(kind)];
}

const Attribute* Instruction::Find(Attr key) const {
  for (const Attribute& attribute : syntax_->attributes) {
    if (attribute.key == key) return &attribute;
  }
  return nullptr;
}

std::string_view Instruction::Text(Attr key) const {
  const Attribute* attribute = Find(key);
  return attribute != nullptr ? attribute->value() : std::string_view();
}

Dims Instruction::Integers(Attr key) const {
  const std::string_view text = Text(key);
  if (text.empty()) return {};
  Cursor cursor(text);
  Dims values;
  cursor.List('{', '}', [&] {
    if (cursor.Peek() != '{') {
      values.push_back(cursor.Integer());
      return;
    }
    // The `slice_sizes` of a collective-permute are a list of lists.
    for (int64_t value : cursor.Integers()) values.push_back(value);
  });
  return values;
}

int64_t Instruction::Integer(Attr key, int64_t absent) const {
  const std::string_view text = Text(key);
  return text.empty() ? absent : Cursor(text).Integer();
}

bool Instruction::Flag(Attr key, bool absent) const {
  const std::string_view text = Text(key);
  return text.empty() ? absent : text == "true";
}

std::string Instruction::String(Attr key) const {
  return Unquote(Text(key));
}

FusionKind Instruction::fusion_kind() const {
  const std::string_view text = Text(Attr::kKind);
  for (FusionKind kind : {FusionKind::kInput, FusionKind::kOutput, FusionKind::kCustom}) {
    if (text == NameOf(kind)) return kind;
  }
  return FusionKind::kLoop;
}

std::string_view Instruction::custom_call_target() const {
  const std::string_view quoted = Text(Attr::kCustomCallTarget);
  return quoted.empty() ? quoted : quoted.substr(1, quoted.size() - 2);
}

std::optional<double> Instruction::ScalarValue() const {
  if (!Is(Opcode::kConstant) || shape().element_count() != 1 || IsComplex(shape().type)) {
    return std::nullopt;
  }
  Cursor cursor(literal());
  while (cursor.Take('{') || cursor.Take(',')) {
  }
  if (cursor.TakeWord("true")) return 1;
  if (cursor.TakeWord("false")) return 0;
  if (cursor.AtStop() || cursor.Peek() == '.') return std::nullopt;
  return cursor.Number();
}

bool Instruction::HasSideEffect() const {
  if (HasTrait(opcode_, kSideEffect)) return true;
  if (Is(Opcode::kCustomCall)) return Flag(Attr::kCustomCallHasSideEffect);
  if (!HasTrait(opcode_, kCollective) && !HasTrait(opcode_, kDone)) return false;
  const bool paired = HasTrait(opcode_, kStart) || HasTrait(opcode_, kDone);
  const bool collective_step = paired && !Is(Opcode::kCopyDone) && !Is(Opcode::kAsyncDone);
  return collective_step || Has(Attr::kChannelId) || Flag(Attr::kConstrainLayout);
}

}  // namespace hlod
