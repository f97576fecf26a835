#include "daemon/cli/diagnostic_text.h"

#include <algorithm>

#include <absl/strings/str_format.h>

#include "analysis/diagnostics/format.h"

namespace hlod::cli {
namespace {

// Lines reach tens of thousands of characters, so only a window around the span is shown.
constexpr size_t kExcerptBytes = 88;
constexpr size_t kExcerptLead = 50;
constexpr size_t kShownNotes = 4;

bool IsContinuationByte(char c) {
  return (c & 0xC0) == 0x80;
}

size_t CountCharacters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, IsContinuationByte);
}

std::string ExcerptPiece(std::string_view text) {
  std::string piece = Printable(text);
  std::ranges::replace(piece, '\t', ' ');
  return piece;
}

std::string Excerpt(const SourceText& text, Span span) {
  const uint32_t line_number = text.LineAt(span.begin);
  const std::string_view line = text.Line(line_number);
  if (line.empty()) return "";
  const size_t column = std::min<size_t>(span.begin - text.StartOfLine(line_number), line.size());
  size_t first = line.size() > kExcerptBytes && column > kExcerptLead ? column - kExcerptLead : 0;
  while (first > 0 && IsContinuationByte(line[first])) --first;
  const std::string before =
      (first > 0 ? "..." : "") + ExcerptPiece(line.substr(first, column - first));
  const std::string rest = Abbreviate(line.substr(column), kExcerptBytes - (column - first));
  const size_t width = CountCharacters(ExcerptPiece(std::string_view(rest).substr(0, span.size())));
  return absl::StrFormat("%5d | %s%s\n      | %s^%s\n", line_number + 1, before, ExcerptPiece(rest),
                         std::string(CountCharacters(before), ' '),
                         std::string(std::max<size_t>(width, 1) - 1, '~'));
}

std::string SeverityLabel(Severity severity, bool color) {
  constexpr int kColors[] = {31, 35, 36};
  if (!color) return std::string(NameOf(severity));
  return absl::StrFormat("\x1B[1;%dm%s\x1B[0m", kColors[static_cast<int>(severity)],
                         NameOf(severity));
}

}  // namespace

LineAndColumn Locate(const SourceText& text, uint32_t offset) {
  const uint32_t line = text.LineAt(offset);
  const std::string_view before = text.Line(line).substr(0, offset - text.StartOfLine(line));
  return {line + 1, static_cast<uint32_t>(CountCharacters(before) + 1)};
}

std::string DiagnosticText(const Input& input, const Diagnostics& diagnostics, bool color) {
  const SourceText& text = input.snapshot->text();
  const auto place = [&](Span span) {
    const LineAndColumn start = Locate(text, span.begin);
    return absl::StrFormat("%s:%d:%d", Printable(input.path), start.line, start.column);
  };
  std::string output;
  for (const Diagnostic& diagnostic : diagnostics) {
    absl::StrAppendFormat(&output, "%s: %s: %s [%s]\n%s", place(diagnostic.span),
                          SeverityLabel(diagnostic.severity, color), Printable(diagnostic.message),
                          IdOf(diagnostic.rule), Excerpt(text, diagnostic.span));
    const size_t shown = std::min(diagnostic.notes.size(), kShownNotes);
    for (const RelatedNote& note : std::span(diagnostic.notes).first(shown)) {
      absl::StrAppendFormat(&output, "%s: note: %s\n", place(note.span), Printable(note.message));
    }
    if (shown < diagnostic.notes.size()) {
      absl::StrAppendFormat(&output, "%s: note: and %s\n", place(diagnostic.notes[shown].span),
                            FormatCounted(diagnostic.notes.size() - shown, "more place"));
    }
    for (const SourceNote& note : diagnostic.source_notes) {
      absl::StrAppendFormat(&output, "%s:%d:%d: note: %s\n", Printable(note.path), note.line,
                            note.column + 1, Printable(note.message));
    }
    for (const Fix& fix : diagnostic.fixes) {
      absl::StrAppendFormat(&output, "      = fix: %s\n", Printable(fix.title));
    }
  }
  return output;
}

}  // namespace hlod::cli
