// Also colours keywords, types and attributes, for editors that have no grammar for HLO.

#include "daemon/features/semantic_tokens.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "daemon/features/symbols.h"
#include "daemon/features/tokens.h"

namespace hlod::features {
namespace {

// In the order of the legend.
enum class TokenType : uint8_t {
  kNamespace,
  kFunction,
  kParameter,
  kVariable,
  kMacro,
  kType,
  kProperty,
  kEnumMember,
  kKeyword,
};
enum TokenModifier : uint8_t { kDeclaration = 1, kReadonly = 2 };

class TokenList {
 public:
  TokenList(const SourceText& text, Span wanted) : text_(text), wanted_(wanted) {}

  void AddModule(const Module& module) {
    AddHeader(module.header());
    for (const Computation& computation : module.computations()) {
      if (computation.implied || !IsWanted(ExtentOf(module, computation))) continue;
      AddKeyword(computation.opening, "ENTRY");
      AddName(computation.name, TokenType::kFunction, kDeclaration);
      AddTypesIn(computation.opening);
      for (InstructionId id : computation.instructions) AddInstruction(module, module[id]);
    }
  }

  std::vector<uint32_t> Encode(protocol::Encoding encoding) {
    std::ranges::stable_sort(tokens_, {}, [](const Colored& token) { return token.span.begin; });
    std::vector<uint32_t> data;
    data.reserve(tokens_.size() * 5);
    PositionCounter positions(text_, encoding);
    protocol::Position before;
    uint32_t covered = 0;
    for (const Colored& token : tokens_) {
      if (token.span.begin < covered) continue;
      covered = token.span.end;
      const protocol::Range range = positions.Of(token.span);
      const protocol::Position start = range.start;
      if (start.line != range.end.line) continue;
      if (start.line != before.line) before.character = 0;
      data.insert(data.end(), {start.line - before.line, start.character - before.character,
                               range.end.character - start.character,
                               static_cast<uint32_t>(token.type), token.modifiers});
      before = start;
    }
    return data;
  }

 private:
  struct Colored {
    Span span;
    TokenType type;
    uint8_t modifiers;
  };

  bool IsWanted(Span span) const { return span.begin < wanted_.end && wanted_.begin < span.end; }

  void Add(std::string_view piece, TokenType type) {
    if (piece.empty()) return;
    const Span span = text_.Locate(piece).value_or(Span());
    if (IsWanted(span)) tokens_.push_back({span, type, 0});
  }

  void AddName(std::string_view name, TokenType type, uint8_t modifiers) {
    if (name.empty()) return;
    const Span span = text_.Locate(name).value_or(Span());
    if (IsWanted(span)) tokens_.push_back({WithSigil(text_, span), type, modifiers});
  }

  void AddInstructionName(std::string_view name, const Instruction& named, uint8_t modifiers) {
    const Opcode opcode = named.syntax().opcode;
    AddName(name, opcode == Opcode::kParameter ? TokenType::kParameter : TokenType::kVariable,
            opcode == Opcode::kConstant ? modifiers | kReadonly : modifiers);
  }

  void AddKeyword(std::string_view piece, std::string_view keyword) {
    const std::optional<Token> first = TokenReader(piece).Next();
    if (first && first->text == keyword) Add(first->text, TokenType::kKeyword);
  }

  void AddTypesIn(std::string_view piece) {
    TokenReader reader(piece);
    while (std::optional<Token> token = reader.Next()) {
      if (piece.substr(token->end()).starts_with('[') && FindElementType(token->text)) {
        Add(token->text, TokenType::kType);
      }
    }
  }

  void AddAttributes(std::span<const Attribute> attributes) {
    for (const Attribute& attribute : attributes) {
      Add(attribute.name(), TokenType::kProperty);
      if (attribute.key == Attr::kUnknown) continue;
      const ValueKind kind = InfoOf(attribute.key).kind;
      if (kind == ValueKind::kWord || kind == ValueKind::kAnyCaseWord) {
        Add(attribute.value(), TokenType::kEnumMember);
      } else if (kind == ValueKind::kProgramShape || kind == ValueKind::kShapes) {
        AddTypesIn(attribute.value());
      }
    }
  }

  void AddHeader(const ModuleHeader& header) {
    AddKeyword(header.text, "HloModule");
    AddName(header.name, TokenType::kNamespace, kDeclaration);
    AddAttributes(header.attributes);
  }

  void AddReference(const Module& module, const Instruction& user, const Reference& reference) {
    if (reference.in_place) return;
    if (reference.kind == Reference::Kind::kCallee) {
      AddName(reference.name(), TokenType::kFunction, 0);
      return;
    }
    if (reference.written_shape != nullptr) AddTypesIn(reference.text());
    const InstructionId target = module.Target(user, reference);
    if (target.valid()) AddInstructionName(reference.name(), module[target], 0);
  }

  void AddInstruction(const Module& module, const Instruction& instruction) {
    const InstructionSyntax& syntax = instruction.syntax();
    if (syntax.spelling != Spelling::kLine && syntax.spelling != Spelling::kNested) return;
    if (!IsWanted(module.SpanOf(syntax.text))) return;
    if (syntax.is_root) AddKeyword(syntax.text, "ROOT");
    // Themes colour operators like plain text, and an opcode is the word to find on a line.
    Add(syntax.opcode_text, TokenType::kMacro);
    if (IsNamed(instruction)) AddInstructionName(syntax.name, instruction, kDeclaration);
    AddTypesIn(syntax.shape_text);
    for (const Reference& reference : syntax.references) {
      AddReference(module, instruction, reference);
    }
    if (const Instruction& wrapped = BehindSugar(module, instruction); &wrapped != &instruction) {
      for (const Reference& reference : wrapped.syntax().references) {
        AddReference(module, wrapped, reference);
      }
    }
    AddAttributes(syntax.attributes);
  }

  const SourceText& text_;
  Span wanted_;
  std::vector<Colored> tokens_;
};

}  // namespace

protocol::SemanticTokensLegend TokenLegend() {
  return {{"namespace", "function", "parameter", "variable", "macro", "type", "property",
           "enumMember", "keyword"},
          {"declaration", "readonly"}};
}

protocol::SemanticTokens SemanticTokens(const Context& context,
                                        std::optional<protocol::Range> range) {
  const SourceText& text = context.snapshot.text();
  Span wanted = {0, text.size()};
  if (range) wanted = {context.OffsetOf(range->start), context.OffsetOf(range->end)};
  TokenList tokens(text, wanted);
  for (const auto& facts : context.snapshot.modules()) tokens.AddModule(facts->module());
  return {tokens.Encode(context.client.encoding)};
}

}  // namespace hlod::features
