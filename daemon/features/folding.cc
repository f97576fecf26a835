#include "daemon/features/folding.h"

#include <algorithm>
#include <string_view>

#include <absl/strings/ascii.h>

#include "daemon/features/symbols.h"

namespace hlod::features {
namespace {

class FoldList {
 public:
  explicit FoldList(const SourceText& text) : text_(text) {}

  void AddModule(const Module& module) {
    AddSpan(module.SpanOf(module.header().text));
    AddFrameTables(module.SpanOf(module.header().frame_tables));
    for (const Computation& computation : module.computations()) {
      if (computation.opening.empty()) continue;
      const Span extent = ExtentOf(module, computation);
      const uint32_t last = text_.LineAt(extent.end);
      // The closing brace stays in view.
      const bool keeps_last = last > 0 && Trimmed(last).starts_with('}');
      AddLines(text_.LineAt(extent.begin), keeps_last ? last - 1 : last, "");
    }
    for (const Instruction& instruction : module.instructions()) {
      const std::string_view written = instruction.syntax().text;
      if (IsNamed(instruction) && written.find('\n') != std::string_view::npos) {
        AddSpan(module.SpanOf(written));
      }
    }
  }

  void AddComments() {
    for (uint32_t line = 0; line < text_.line_count(); ++line) {
      const uint32_t first = line;
      if (Trimmed(line).starts_with("//")) {
        while (HasLineAfter(line) && Trimmed(line + 1).starts_with("//")) ++line;
      } else if (Trimmed(line).starts_with("/*")) {
        while (HasLineAfter(line) && text_.Line(line).find("*/") == std::string_view::npos) ++line;
      }
      AddLines(first, line, "comment");
    }
  }

  // Editors keep one fold for each first line.
  std::vector<protocol::FoldingRange> Finish() {
    std::ranges::stable_sort(folds_, {}, &protocol::FoldingRange::start_line);
    const auto repeats = std::ranges::unique(folds_, {}, &protocol::FoldingRange::start_line);
    folds_.erase(repeats.begin(), repeats.end());
    return std::move(folds_);
  }

 private:
  bool HasLineAfter(uint32_t line) const { return line + 1 < text_.line_count(); }

  std::string_view Trimmed(uint32_t line) const {
    const std::string_view whole = text_.Line(line);
    return whole.substr(std::min(whole.find_first_not_of(" \t"), whole.size()));
  }

  void AddLines(uint32_t first, uint32_t last, const char* kind) {
    if (first < last) folds_.push_back({first, last, kind});
  }

  void AddSpan(Span span) { AddLines(text_.LineAt(span.begin), text_.LineAt(span.end), ""); }

  // Each table is its title and the numbered lines below.
  void AddFrameTables(Span tables) {
    if (tables.size() == 0) return;
    const uint32_t last = text_.LineAt(tables.end);
    for (uint32_t line = text_.LineAt(tables.begin); line <= last; ++line) {
      const uint32_t title = line;
      while (line < last && !Trimmed(line + 1).empty() &&
             absl::ascii_isdigit(Trimmed(line + 1).front())) {
        ++line;
      }
      AddLines(title, line, "region");
    }
  }

  const SourceText& text_;
  std::vector<protocol::FoldingRange> folds_;
};

}  // namespace

std::vector<protocol::FoldingRange> FoldingRanges(const Context& context) {
  FoldList folds(context.snapshot.text());
  for (const auto& facts : context.snapshot.modules()) folds.AddModule(facts->module());
  folds.AddComments();
  return folds.Finish();
}

}  // namespace hlod::features
