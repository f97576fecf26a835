#include "tests/support/hlo.h"

#include <fstream>
#include <iterator>
#include <utility>

#include <absl/strings/str_format.h>
#include <doctest/doctest.h>

namespace hlod::test {

Hlo::Hlo(std::string text, Options options)
    : snapshot_(Snapshot::Open(std::move(text), std::move(options))) {
  for (const Diagnostic& diagnostic : snapshot_->diagnostics()) {
    const uint32_t line = snapshot_->text().LineAt(diagnostic.span.begin);
    const std::string context =
        absl::StrFormat("%s, in: %s", diagnostic.message, snapshot_->text().Line(line));
    REQUIRE_MESSAGE(diagnostic.severity != Severity::kError, context);
  }
}

InstructionId Hlo::Id(std::string_view name) const {
  const InstructionId id = module().FindInstruction(name);
  REQUIRE_MESSAGE(id.valid(), "no instruction is named ", std::string(name));
  return id;
}

MarkedText::MarkedText(std::string_view marked) {
  constexpr std::string_view kOpen = "«";
  constexpr std::string_view kClose = "»";
  std::vector<size_t> open;
  while (!marked.empty()) {
    const auto here = static_cast<uint32_t>(text.size());
    size_t length = 1;
    if (marked.starts_with(kOpen)) {
      open.push_back(spans.size());
      spans.push_back({here, here});
      length = kOpen.size();
    } else if (marked.starts_with(kClose)) {
      spans[open.back()].end = here;
      open.pop_back();
      length = kClose.size();
    } else if (marked.front() == '^') {
      points.push_back(here);
    } else {
      text += marked.front();
    }
    marked.remove_prefix(length);
  }
}

std::string Summarize(const Snapshot& snapshot, const Diagnostics& diagnostics) {
  std::string summary;
  for (const Diagnostic& diagnostic : diagnostics) {
    absl::StrAppendFormat(&summary, "%s: %s\n", IdOf(diagnostic.rule),
                          snapshot.text().Read(diagnostic.span));
  }
  return summary;
}

std::string ReadTestFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  REQUIRE_MESSAGE(file.is_open(), "cannot open ", path,
                  "; run tests from the root of the checkout");
  return {std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
}

}  // namespace hlod::test
