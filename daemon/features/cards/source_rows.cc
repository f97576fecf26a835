// The Python behind an instruction.

#include <algorithm>

#include <absl/strings/str_format.h>

#include "analysis/diagnostics/format.h"
#include "analysis/ir/origin.h"
#include "daemon/features/cards/rows.h"

namespace hlod::features {
namespace {

constexpr size_t kListedFrames = 3;

// The user's own frames say more than the many of a library between them.
std::vector<SourceFrame> FramesWorthShowing(std::vector<SourceFrame> stack) {
  if (stack.size() <= kListedFrames || IsInstalledSource(UserFrameOf(stack)->file)) return stack;
  stack.erase(
      std::remove_if(stack.begin() + 1, stack.end(),
                     [](const SourceFrame& frame) { return IsInstalledSource(frame.file); }),
      stack.end());
  return stack;
}

// The end of a long `op_name` is the part that differs from its neighbours'.
std::string TailOfScope(std::string_view op_name) {
  constexpr size_t kMaxScopeBytes = 80;
  if (op_name.size() <= kMaxScopeBytes) return std::string(op_name);
  const size_t slash = op_name.find('/', op_name.size() - kMaxScopeBytes);
  if (slash == std::string_view::npos) return Abbreviate(op_name, kMaxScopeBytes);
  return absl::StrFormat("...%s", op_name.substr(slash));
}

}  // namespace

Phrase DescribeStack(const CardScope& scope, const std::vector<SourceFrame>& stack) {
  const std::vector<SourceFrame> frames = FramesWorthShowing(stack);
  Phrase row;
  for (size_t index = 0; index < std::min(frames.size(), kListedFrames); ++index) {
    scope.Source(row.Then(" < "), frames[index]);
    if (!frames[index].function.empty()) row.Say(" ").Say(Abbreviate(frames[index].function, 40));
  }
  return frames.size() > kListedFrames ? row.Say(" < ...") : row;
}

void AddSourceRows(const Subject& subject, Card& card) {
  // The analysed version has its frame tables decoded already, and edits seldom touch metadata.
  const bool is_analysed = subject.analysed.valid();
  const ModuleFacts& facts = is_analysed ? subject.whole->facts() : subject.facts;
  const InstructionId id = is_analysed ? subject.analysed : subject.instruction.id();
  const Origin origin = OriginOf(facts.module(), facts.uses(), facts.frames(), id);
  Phrase stack = DescribeStack(subject, origin.stack);
  if (origin.inferred && !stack.empty()) stack.Say(" (inferred from a neighbour)");
  card.Row("Source", stack);

  std::vector<SourceFrame> lines = MemberLinesOf(facts.module(), facts.frames(), id);
  if (const SourceFrame* own = UserFrameOf(origin.stack)) {
    std::erase_if(lines,
                  [&](auto& line) { return line.line == own->line && line.file == own->file; });
  }
  Phrase others;
  for (size_t index = 0; index < std::min(lines.size(), kListedFrames); ++index) {
    subject.Source(others.Say(index == 0 ? "its members also from " : ", "), lines[index]);
  }
  if (lines.size() > kListedFrames) {
    others.Say(absl::StrFormat(" and %d more", lines.size() - kListedFrames));
  }
  card.Row("Source", others);
  if (!origin.inferred) card.Row("Scope", Phrase().Quote(TailOfScope(origin.op_name)));
}

}  // namespace hlod::features
