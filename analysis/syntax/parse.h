// Cuts a document into chunks and parses them, all at first and then only those that edits touch.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/diagnostics/diagnostic.h"
#include "analysis/ir/source_text.h"

namespace hlod::syntax {

using ParallelFor = std::function<void(size_t count, const std::function<void(size_t)>& job)>;

struct ParseOptions {
  ParallelFor parallel_for;
  size_t chunk_bytes;
};

struct ParsedText {
  std::shared_ptr<const SourceText> text;
  std::vector<uint32_t> chunks_with_problems;
  // After an edit that replaced one chunk by one other.
  std::optional<size_t> replaced_chunk;
};

ParsedText ParseText(std::string text, const ParseOptions& options);
// Text that is not HLO, as one chunk with nothing read in it.
ParsedText PlainText(std::string text);
ParsedText Reparse(const ParsedText& before, Span replaced, std::string_view replacement,
                   const ParseOptions& options);

// The problems of all chunks. A note about an unknown name is given once.
void ReportSyntaxProblems(const ParsedText& parsed, Diagnostics& found);

}  // namespace hlod::syntax
