// How long a result holds memory, and what holds the peak.

#include <algorithm>

#include <absl/strings/str_format.h>

#include "analysis/diagnostics/format.h"
#include "analysis/facts/memory.h"
#include "daemon/features/cards/rows.h"

namespace hlod::features {
namespace {

constexpr size_t kListedPeakBuffers = 4;

bool HasPeak(const memory::MemoryProfile& profile) {
  return profile.scheduled && !profile.steps.empty();
}

Phrase DescribePeakBuffer(const CardScope& scope, const memory::Buffer& buffer) {
  const BufferLabel label = LabelOf(scope.whole->facts(), buffer);
  Phrase row(FormatBytes(buffer.bytes) + " ");
  const InstructionId writer = scope.whole->ToCurrent(buffer.writer);
  row.Quote(Abbreviate(label.name, 40),
            writer.valid() ? scope.LinkTo(scope.module().NameSpan(writer)) : "");
  if (label.source) scope.Source(row.Say(label.inferred ? " near " : " at "), *label.source);
  if (buffer.kind != memory::BufferKind::kTemporary) return row.Say(", ").Say(NameOf(buffer.kind));
  if (buffer.last_use.valid()) scope.NameAnalysed(row.Say(", until "), buffer.last_use);
  return row;
}

}  // namespace

void AddPeakRows(const CardScope& scope, Card& card) {
  const memory::MemoryProfile& profile = MemoryOf(scope.whole->facts());
  const memory::MemorySummary& summary = profile.summary;
  if (!HasPeak(profile)) {
    card.Row("Memory",
             absl::StrFormat("arguments %s, outputs %s; the peak needs a scheduled module",
                             FormatBytes(summary.argument), FormatBytes(summary.output)));
    return;
  }
  Phrase peak(FormatBytes(summary.peak()) + " at ");
  scope.NameAnalysed(peak, profile.steps[profile.peak_step]);
  card.Row("Peak", peak.Say(", in " + FormatCounted(profile.at_peak.size(), "buffer")));
  for (size_t index = 0; index < std::min(profile.at_peak.size(), kListedPeakBuffers); ++index) {
    card.Row("Peak", DescribePeakBuffer(scope, profile.buffers[profile.at_peak[index]]));
  }
}

void AddMemoryRows(const Subject& subject, Card& card) {
  if (!subject.analysed.valid()) return;
  const memory::MemoryProfile& profile = MemoryOf(subject.whole->facts());
  if (!HasPeak(profile)) return;
  const std::vector<const memory::Buffer*> buffers = profile.BuffersOf(subject.analysed);
  if (!buffers.empty()) {
    const auto live = std::ranges::count_if(
        buffers, [&](const memory::Buffer* buffer) { return profile.LiveAtPeak(*buffer); });
    Phrase row(live == 0 ? "not live at the peak" : "live at the peak");
    if (live > 0 && live < std::ssize(buffers)) {
      row.Say(absl::StrFormat(" (%d of its %d buffers)", live, buffers.size()));
    }
    const memory::Buffer& largest = *std::ranges::max(buffers, {}, &memory::Buffer::bytes);
    if (largest.kind == memory::BufferKind::kTemporary && largest.last_use.valid()) {
      subject.NameAnalysed(row.Say("; last used by "), largest.last_use);
    } else if (buffers.size() == 1) {
      row.Say("; ").Say(NameOf(largest.kind));
    }
    card.Row("Memory", row);
  }
  if (profile.steps[profile.peak_step] == subject.analysed) AddPeakRows(subject, card);
}

}  // namespace hlod::features
