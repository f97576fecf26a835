#include "analysis/syntax/parse.h"

#include <algorithm>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_format.h>

#include "analysis/diagnostics/limits.h"
#include "analysis/syntax/chunk_parser.h"

namespace hlod::syntax {
namespace {

using ChunkList = std::vector<std::shared_ptr<const TextChunk>>;

// Enough to share most shapes, and few enough that every core gets work.
constexpr size_t kChunksPerJob = 8;

bool RanOut(const std::shared_ptr<const TextChunk>& chunk) {
  return static_cast<const Chunk&>(*chunk).ran_out;
}

// Pieces of about `chunk_bytes`, each but the first starting with an instruction. Never empty.
std::vector<std::string_view> CutText(std::string_view text, size_t chunk_bytes) {
  std::vector<std::string_view> pieces;
  // The slack lets a chunk grow under the keyboard without being cut again at once.
  while (text.size() > 2 * chunk_bytes) {
    size_t cut = text.find('\n', chunk_bytes);
    while (cut != std::string_view::npos &&
           !StartsInstruction(text.data() + cut + 1, EndOf(text))) {
      cut = text.find('\n', cut + 1);
    }
    if (cut == std::string_view::npos) break;
    pieces.push_back(text.substr(0, cut + 1));
    text.remove_prefix(cut + 1);
  }
  pieces.push_back(text);
  return pieces;
}

// Parses a chunk that ran out again with those after it, doubling so that the work stays linear.
ChunkList JoinChunksThatRanOut(const ChunkList& chunks,
                               const std::shared_ptr<const void>& storage) {
  ChunkList joined;
  for (size_t first = 0; first < chunks.size();) {
    std::shared_ptr<const TextChunk> chunk = chunks[first];
    size_t count = 1;
    while (RanOut(chunk) && first + count < chunks.size()) {
      count = std::min(2 * count, chunks.size() - first);
      const char* end = EndOf(chunks[first + count - 1]->text);
      chunk = ChunkParser().Parse(Between(chunks[first]->text.data(), end), storage);
    }
    joined.push_back(std::move(chunk));
    first += count;
  }
  return joined;
}

ChunkList ParseChunks(std::string text, const ParseOptions& options) {
  const auto storage = std::make_shared<const std::string>(std::move(text));
  const std::vector<std::string_view> pieces = CutText(*storage, options.chunk_bytes);
  ChunkList chunks(pieces.size());
  const auto parse_job = [&](size_t job) {
    ChunkParser parser;
    const size_t last = std::min(pieces.size(), (job + 1) * kChunksPerJob);
    for (size_t i = job * kChunksPerJob; i < last; ++i)
      chunks[i] = parser.Parse(pieces[i], storage);
  };
  const size_t jobs = (pieces.size() + kChunksPerJob - 1) / kChunksPerJob;
  if (options.parallel_for && jobs > 1) {
    options.parallel_for(jobs, parse_job);
  } else {
    for (size_t job = 0; job < jobs; ++job) parse_job(job);
  }
  return JoinChunksThatRanOut(chunks, storage);
}

void NoteChunksWithProblems(const ChunkList& chunks, size_t first_index, ParsedText& parsed) {
  for (size_t i = 0; i < chunks.size(); ++i) {
    if (static_cast<const Chunk&>(*chunks[i]).problems.empty()) continue;
    parsed.chunks_with_problems.push_back(first_index + i);
  }
}

// Replaces the chunks [first, last] of `before`.
ParsedText Splice(const ParsedText& before, size_t first, size_t last, const ChunkList& fresh) {
  const ChunkList& old = before.text->chunks();
  ChunkList chunks;
  chunks.reserve(old.size() + fresh.size());
  chunks.insert(chunks.end(), old.begin(), old.begin() + first);
  chunks.insert(chunks.end(), fresh.begin(), fresh.end());
  chunks.insert(chunks.end(), old.begin() + last + 1, old.end());

  ParsedText after;
  for (uint32_t index : before.chunks_with_problems) {
    if (index < first) after.chunks_with_problems.push_back(index);
  }
  NoteChunksWithProblems(fresh, first, after);
  for (uint32_t index : before.chunks_with_problems) {
    if (index > last) after.chunks_with_problems.push_back(index + chunks.size() - old.size());
  }
  if (first == last && fresh.size() == 1) after.replaced_chunk = first;
  after.text = std::make_shared<const SourceText>(std::move(chunks));
  return after;
}

}  // namespace

ParsedText ParseText(std::string text, const ParseOptions& options) {
  ChunkList chunks = ParseChunks(std::move(text), options);
  ParsedText parsed;
  NoteChunksWithProblems(chunks, 0, parsed);
  parsed.text = std::make_shared<const SourceText>(std::move(chunks));
  return parsed;
}

ParsedText PlainText(std::string text) {
  const auto storage = std::make_shared<const std::string>(std::move(text));
  auto chunk = std::make_shared<Chunk>();
  chunk->text = *storage;
  chunk->storage = storage;
  ForEachLineStart(chunk->text, [&](const char*) { ++chunk->line_breaks; });
  return {.text = std::make_shared<const SourceText>(ChunkList{std::move(chunk)})};
}

ParsedText Reparse(const ParsedText& before, Span replaced, std::string_view replacement,
                   const ParseOptions& options) {
  const SourceText& old = *before.text;
  const size_t last_chunk = old.chunks().size() - 1;
  size_t first = old.ChunkAt(replaced.begin);
  size_t last = old.ChunkAt(replaced.end);
  while (true) {
    const uint32_t end = last == last_chunk ? old.size() : old.StartOfChunk(last + 1);
    std::string text = old.Read({old.StartOfChunk(first), replaced.begin});
    text += replacement;
    text += old.Read({replaced.end, end});
    if (first > 0 && !StartsInstruction(text.data(), EndOf(text))) {
      --first;
      continue;
    }
    const ChunkList fresh = ParseChunks(std::move(text), options);
    if (!RanOut(fresh.back()) || last == last_chunk) return Splice(before, first, last, fresh);
    last = std::min(last_chunk, last + (last - first + 1));
  }
}

void ReportSyntaxProblems(const ParsedText& parsed, Diagnostics& found) {
  absl::flat_hash_set<std::string_view> noted;
  size_t reported = 0;
  for (uint32_t index : parsed.chunks_with_problems) {
    for (const Problem& problem : ChunkOf(*parsed.text, index).problems) {
      const bool is_note = InfoOf(problem.rule).severity == Severity::kNote;
      if (is_note && !noted.insert(problem.message).second) continue;
      if (++reported > kMaxDiagnostics + 1) return;
      const Span span = parsed.text->Locate(problem.where).value_or(Span());
      Diagnostic& diagnostic = found.emplace_back(problem.rule, span, problem.message);
      if (problem.correction.empty()) continue;
      absl::StrAppendFormat(&diagnostic.message, "; did you mean '%s'?", problem.correction);
      diagnostic.fixes.push_back(
          {absl::StrFormat("Change to '%s'", problem.correction), {{span, problem.correction}}});
    }
  }
}

}  // namespace hlod::syntax
