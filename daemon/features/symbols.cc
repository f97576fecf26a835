// Resolves names under the cursor, and finds their uses by their spelling, which also works where
// the text is broken.

#include "daemon/features/symbols.h"

#include <algorithm>
#include <string_view>

#include "daemon/features/tokens.h"

namespace hlod::features {
namespace {

std::string_view TupleNameOf(std::string_view name) {
  return name.substr(0, name.find('#'));
}

bool TouchesName(const Module& module, std::string_view name, uint32_t offset) {
  const Span span = module.SpanOf(name);
  if (span.size() == 0 || offset + 1 < span.begin || offset > span.end) return false;
  return WithSigil(module.text(), span).Touches(offset);
}

InstructionId TupleBehind(const Module& module, InstructionId id) {
  while (module[id].syntax().spelling == Spelling::kTupleElement &&
         !module[id].operands().empty()) {
    id = module[id].operand(0);
  }
  return id;
}

// The parameter names of a signature, such as `x` in `f (x: f32[]) -> f32[] {`.
std::vector<std::string_view> SignatureNames(const Computation& computation) {
  std::vector<std::string_view> names;
  TokenReader reader(computation.opening);
  int depth = 0;
  bool expects_name = false;
  while (std::optional<Token> token = reader.Next()) {
    if (token->kind == Token::Kind::kComment) continue;
    if (expects_name && token->kind == Token::Kind::kWord) {
      names.push_back(token->text.substr(token->text.starts_with('%') ? 1 : 0));
    }
    if (token->kind == Token::Kind::kOpen) ++depth;
    if (token->kind == Token::Kind::kClose && --depth == 0) break;
    expects_name = depth == 1 && (token->text == "(" || token->text == ",");
  }
  return names;
}

std::optional<Symbol> SymbolInOpening(const ModuleFacts& facts, uint32_t offset) {
  const Module& module = facts.module();
  const Computation* computation = ComputationAt(module, offset);
  if (computation == nullptr) return std::nullopt;
  if (TouchesName(module, computation->name, offset)) {
    return Symbol{&facts, module.SpanOf(computation->name), {}, computation->id};
  }
  for (std::string_view name : SignatureNames(*computation)) {
    if (!TouchesName(module, name, offset)) continue;
    for (InstructionId parameter : computation->parameters) {
      if (module[parameter].name() == name) return Symbol{&facts, module.SpanOf(name), parameter};
    }
  }
  return std::nullopt;
}

std::optional<Symbol> SymbolOfReference(const ModuleFacts& facts, const Instruction& user,
                                        size_t index, uint32_t offset) {
  const Module& module = facts.module();
  const Reference& reference = user.syntax().references[index];
  Symbol symbol = {&facts, module.SpanOf(reference.name())};
  if (reference.kind == Reference::Kind::kCallee) {
    symbol.computation = module.TargetComputation(user, reference);
    return symbol.computation.valid() ? std::optional(symbol) : std::nullopt;
  }
  symbol.instruction = module.Target(user, reference);
  if (!symbol.instruction.valid()) return std::nullopt;
  const Span tuple = module.SpanOf(TupleNameOf(reference.name()));
  if (tuple != symbol.span && offset <= tuple.end) {
    return Symbol{&facts, tuple, TupleBehind(module, symbol.instruction)};
  }
  if (tuple != symbol.span) symbol.span.begin = tuple.end;
  if (reference.kind == Reference::Kind::kOperand && user.resolved()) {
    symbol.user = user.id();
    symbol.operand = index;
  }
  return symbol;
}

void AddInstructionUses(const Module& module, const Instruction& used, std::vector<Span>& uses) {
  const bool is_element = used.syntax().spelling == Spelling::kTupleElement;
  const Computation& scope = module[used.parent()];
  for (InstructionId user : scope.instructions) {
    if (module[user].syntax().spelling == Spelling::kTupleElement) continue;
    for (const Reference& reference : module[user].syntax().references) {
      if (reference.in_place || reference.kind == Reference::Kind::kCallee) continue;
      const std::string_view name = is_element ? reference.name() : TupleNameOf(reference.name());
      if (name == used.name()) uses.push_back(module.SpanOf(name));
    }
  }
  if (used.syntax().opcode != Opcode::kParameter) return;
  for (std::string_view name : SignatureNames(scope)) {
    if (name == used.name()) uses.push_back(module.SpanOf(name));
  }
}

void AddComputationUses(const Module& module, const Computation& used, std::vector<Span>& uses) {
  for (const Instruction& user : module.instructions()) {
    for (const Reference& reference : user.syntax().references) {
      if (reference.kind == Reference::Kind::kCallee && !reference.in_place &&
          reference.name() == used.name) {
        uses.push_back(module.SpanOf(reference.name()));
      }
    }
  }
}

}  // namespace

const Instruction& BehindSugar(const Module& module, const Instruction& instruction) {
  const bool is_sugar = !instruction.callees().empty() && module[instruction.callee()].implied;
  return is_sugar ? module.Root(instruction.callee()) : instruction;
}

Span WithSigil(const SourceText& text, Span span) {
  if (span.begin > 0 && text.Read({span.begin - 1, span.begin}) == "%") --span.begin;
  return span;
}

std::optional<Symbol> SymbolAt(const Snapshot& snapshot, uint32_t offset) {
  const ModuleFacts* facts = snapshot.ModuleAt(offset);
  if (facts == nullptr) return std::nullopt;
  const Module& module = facts->module();
  const InstructionId id = module.InstructionAt(offset);
  if (!id.valid()) return SymbolInOpening(*facts, offset);
  const Instruction& instruction = module[id];
  if (IsNamed(instruction) && TouchesName(module, instruction.name(), offset)) {
    return Symbol{facts, module.SpanOf(instruction.name()), id};
  }
  for (const Instruction* user : {&instruction, &BehindSugar(module, instruction)}) {
    const std::span<const Reference> references = user->syntax().references;
    for (size_t index = 0; index < references.size(); ++index) {
      if (!references[index].in_place && TouchesName(module, references[index].name(), offset)) {
        return SymbolOfReference(*facts, *user, index, offset);
      }
    }
  }
  return std::nullopt;
}

Span DefinitionOf(const Symbol& symbol) {
  const Module& module = symbol.module();
  if (symbol.computation.valid()) return module.SpanOf(module[symbol.computation].name);
  return module.SpanOf(module[TupleBehind(module, symbol.instruction)].name());
}

std::vector<Span> UsesOf(const Symbol& symbol) {
  const Module& module = symbol.module();
  std::vector<Span> uses;
  if (symbol.computation.valid()) {
    AddComputationUses(module, module[symbol.computation], uses);
  } else {
    AddInstructionUses(module, module[symbol.instruction], uses);
  }
  const Span definition = DefinitionOf(symbol);
  std::erase_if(uses, [&](Span span) { return span.size() == 0 || span == definition; });
  std::ranges::sort(uses);
  uses.erase(std::unique(uses.begin(), uses.end()), uses.end());
  return uses;
}

std::optional<PlacedInstruction> InstructionNear(const Snapshot& snapshot, uint32_t offset) {
  const ModuleFacts* facts = snapshot.ModuleAt(offset);
  if (facts == nullptr) return std::nullopt;
  InstructionId id = facts->module().InstructionAt(offset);
  if (!id.valid()) {
    const uint32_t line = snapshot.text().LineAt(offset);
    const size_t indent = snapshot.text().Line(line).find_first_not_of(" \t");
    if (indent == std::string_view::npos) return std::nullopt;
    id = facts->module().InstructionAt(snapshot.text().StartOfLine(line) + indent);
  }
  if (!id.valid()) return std::nullopt;
  return PlacedInstruction{facts, id};
}

Span ExtentOf(const Module& module, const Computation& computation) {
  if (computation.implied) return {};
  Span extent = module.SpanOf(computation.opening);
  if (computation.opening.empty()) {
    // Nested operands come before their line, so the first instruction may not start first.
    for (InstructionId id : computation.instructions) {
      extent = module.SpanOf(module[id].syntax().text);
      if (module[id].syntax().spelling == Spelling::kLine) break;
    }
  }
  const std::string_view last = computation.closing.empty()
                                    ? module[computation.instructions.back()].syntax().text
                                    : computation.closing;
  extent.end = std::max(extent.end, module.SpanOf(last).end);
  return extent;
}

const Computation* ComputationAt(const Module& module, uint32_t offset) {
  // Computations are in the order of their ends, so the first that fits is the innermost.
  const Computation* before = nullptr;
  for (const Computation& computation : module.computations()) {
    const Span extent = ExtentOf(module, computation);
    if (computation.implied || extent.begin > offset) continue;
    if (offset <= extent.end) return &computation;
    before = &computation;
  }
  return before != nullptr && before->closing.empty() ? before : nullptr;
}

}  // namespace hlod::features
