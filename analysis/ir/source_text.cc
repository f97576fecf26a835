#include "analysis/ir/source_text.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "analysis/ir/scan.h"

namespace hlod {

struct SourceText::Index {
  std::once_flag addresses_sorted;
  std::vector<std::pair<const char*, uint32_t>> addresses;  // Of each chunk's text, with its index.
  std::mutex mutex;                                         // Guards `line_starts`.
  std::vector<std::vector<uint32_t>> line_starts;           // For each chunk, relative to it.
};

SourceText::SourceText(std::vector<std::shared_ptr<const TextChunk>> chunks)
    : chunks_(std::move(chunks)), starts_{0}, first_lines_{0}, index_(std::make_shared<Index>()) {
  starts_.reserve(chunks_.size() + 1);
  first_lines_.reserve(chunks_.size() + 1);
  for (const auto& chunk : chunks_) {
    starts_.push_back(starts_.back() + chunk->text.size());
    first_lines_.push_back(first_lines_.back() + chunk->line_breaks);
  }
}

size_t SourceText::ChunkAt(uint32_t offset) const {
  return std::upper_bound(starts_.begin(), starts_.end() - 1, offset) - starts_.begin() - 1;
}

const std::vector<uint32_t>& SourceText::LineStartsOf(size_t chunk) const {
  const std::lock_guard lock(index_->mutex);
  index_->line_starts.resize(chunks_.size());
  std::vector<uint32_t>& starts = index_->line_starts[chunk];
  if (starts.empty()) {
    const std::string_view text = chunks_[chunk]->text;
    starts.push_back(0);
    // A huge line always ends its chunk. Its end is known, so it need not be read.
    const uint32_t breaks_to_find = chunks_[chunk]->line_breaks - (text.ends_with('\n') ? 1 : 0);
    const char* at = text.data();
    while (starts.size() <= breaks_to_find) {
      at = SkipLineBreak(EndOfLine(at, EndOf(text)), EndOf(text));
      starts.push_back(at - text.data());
    }
    if (text.ends_with('\n')) starts.push_back(text.size());
  }
  return starts;
}

uint32_t SourceText::LineAt(uint32_t offset) const {
  const size_t chunk = ChunkAt(offset);
  const std::vector<uint32_t>& starts = LineStartsOf(chunk);
  const auto after = std::ranges::upper_bound(starts, offset - starts_[chunk]);
  return first_lines_[chunk] + (after - starts.begin() - 1);
}

uint32_t SourceText::StartOfLine(uint32_t line) const {
  if (line >= line_count()) return size();
  const auto after = std::upper_bound(first_lines_.begin(), first_lines_.end() - 1, line);
  const size_t chunk = after - first_lines_.begin() - 1;
  return starts_[chunk] + LineStartsOf(chunk)[line - first_lines_[chunk]];
}

std::string_view SourceText::Line(uint32_t line) const {
  const uint32_t start = StartOfLine(line);
  const size_t chunk = ChunkAt(start);
  const std::string_view text = chunks_[chunk]->text.substr(
      start - starts_[chunk], StartOfLine(std::min(line, line_count()) + 1) - start);
  return text.substr(0, text.find_last_not_of("\r\n") + 1);
}

std::string SourceText::Read(Span span) const {
  std::string text;
  const uint32_t end = std::min(span.end, size());
  for (uint32_t at = span.begin; at < end;) {
    const size_t chunk = ChunkAt(at);
    const std::string_view piece = chunks_[chunk]->text.substr(at - starts_[chunk], end - at);
    text += piece;
    at += piece.size();
  }
  return text;
}

std::optional<Span> SourceText::Locate(std::string_view piece) const {
  auto& addresses = index_->addresses;
  std::call_once(index_->addresses_sorted, [&] {
    addresses.reserve(chunks_.size());
    for (uint32_t i = 0; i < chunks_.size(); ++i)
      addresses.emplace_back(chunks_[i]->text.data(), i);
    std::ranges::stable_sort(addresses);
  });
  const auto after = std::ranges::upper_bound(addresses, piece.data(), std::less(),
                                              [](const auto& entry) { return entry.first; });
  if (after == addresses.begin()) return std::nullopt;
  const auto [chunk_begin, chunk] = *(after - 1);
  if (std::greater()(EndOf(piece), EndOf(chunks_[chunk]->text))) return std::nullopt;
  const auto begin = static_cast<uint32_t>(starts_[chunk] + (piece.data() - chunk_begin));
  return Span{begin, static_cast<uint32_t>(begin + piece.size())};
}

}  // namespace hlod
