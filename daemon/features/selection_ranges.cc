#include "daemon/features/selection_ranges.h"

#include <algorithm>
#include <vector>

#include "daemon/features/symbols.h"
#include "daemon/features/tokens.h"

namespace hlod::features {
namespace {

// The token at `offset` and the brackets around it, inside and out, within `piece`.
void AddTokenSpans(const SourceText& text, std::string_view piece, uint32_t offset,
                   std::vector<Span>& spans) {
  const uint32_t base = text.Locate(piece).value_or(Span()).begin;
  std::vector<uint32_t> open;
  TokenReader reader(piece);
  while (std::optional<Token> token = reader.Next()) {
    const Span span(base + token->begin, base + token->end());
    if (token->kind == Token::Kind::kOpen) {
      open.push_back(span.begin);
    } else if (token->kind == Token::Kind::kClose && !open.empty()) {
      if (open.back() < offset && offset < span.end) {
        spans.push_back({open.back() + 1, span.begin});
        spans.push_back({open.back(), span.end});
      }
      open.pop_back();
    } else if (token->kind != Token::Kind::kOther && span.Touches(offset)) {
      spans.push_back(span);
    }
  }
}

void AddInstructionSpans(const Module& module, const InstructionSyntax& syntax,
                         std::vector<Span>& spans) {
  spans.push_back(module.SpanOf(syntax.text));
  spans.push_back(module.SpanOf(syntax.shape_text));
  const Span arguments = module.SpanOf(syntax.arguments);
  if (!syntax.broken && arguments.begin > 0) {
    spans.push_back({module.SpanOf(syntax.opcode_text).begin, arguments.end + 1});
  }
  for (const Reference& reference : syntax.references) {
    spans.push_back(module.SpanOf(reference.text()));
  }
  for (const Attribute& attribute : syntax.attributes) {
    const Span value = module.SpanOf(attribute.value());
    spans.push_back(value);
    spans.push_back({module.SpanOf(attribute.name()).begin, value.end});
  }
}

std::vector<Span> SpansAround(const Snapshot& snapshot, uint32_t offset) {
  const SourceText& text = snapshot.text();
  std::vector<Span> spans = {{0, text.size()}};
  std::string_view piece = text.Line(text.LineAt(offset));
  if (const std::optional<PlacedInstruction> placed = InstructionNear(snapshot, offset)) {
    const Module& module = placed->facts->module();
    // Instructions around a nested one come after it, up to the one that has a name.
    for (InstructionId id = placed->id; id.index < module.instruction_count(); ++id.index) {
      const InstructionSyntax& syntax = module[id].syntax();
      if (module.SpanOf(syntax.text).Touches(offset)) {
        AddInstructionSpans(module, syntax, spans);
        piece = syntax.text;
      }
      if (syntax.spelling == Spelling::kLine) break;
    }
  }
  if (const ModuleFacts* facts = snapshot.ModuleAt(offset)) {
    const Module& module = facts->module();
    spans.push_back(module.SpanOf(module.header().text));
    if (const Computation* computation = ComputationAt(module, offset)) {
      spans.push_back(ExtentOf(module, *computation));
    }
  }
  AddTokenSpans(text, piece, offset, spans);
  return spans;
}

}  // namespace

protocol::SelectionRange SelectionRangeAt(const Context& context, protocol::Position position) {
  const uint32_t offset = context.OffsetOf(position);
  std::vector<Span> spans = SpansAround(context.snapshot, offset);
  std::erase_if(spans, [&](Span span) { return span.size() == 0 || !span.Touches(offset); });
  std::ranges::stable_sort(spans, {}, &Span::size);

  protocol::SelectionRange selection;
  PositionCounter positions(context.snapshot.text(), context.client.encoding);
  Span inner = {offset, offset};
  for (Span span : spans) {
    if (span == inner || span.begin > inner.begin || span.end < inner.end) continue;
    selection.innermost_first.push_back(positions.Of(span));
    inner = span;
  }
  if (selection.innermost_first.empty()) selection.innermost_first.push_back(positions.Of(inner));
  return selection;
}

}  // namespace hlod::features
