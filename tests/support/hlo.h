// Builds modules for tests.

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/snapshot.h"

namespace hlod::test {

// A snapshot of text that must be valid: any syntax or verifier error fails the test.
class Hlo {
 public:
  explicit Hlo(std::string text, Options options = {});

  const Snapshot& snapshot() const { return *snapshot_; }
  const ModuleFacts& facts() const { return *snapshot_->modules().front(); }
  const Module& module() const { return facts().module(); }
  // Fail the test when there is no such instruction.
  InstructionId Id(std::string_view name) const;
  const Instruction& operator[](std::string_view name) const { return module()[Id(name)]; }

 private:
  std::shared_ptr<const Snapshot> snapshot_;
};

// Text in which `^` marks a position and `«` `»` enclose a span, with the marks taken out.
struct MarkedText {
  explicit MarkedText(std::string_view marked);

  std::string text;
  std::vector<uint32_t> points;
  std::vector<Span> spans;
};

// One line for each: "rule-id: the text underlined".
std::string Summarize(const Snapshot& snapshot, const Diagnostics& diagnostics);

// A file of the checkout, such as "tests/data/a.hlo".
std::string ReadTestFile(const std::string& path);

}  // namespace hlod::test
