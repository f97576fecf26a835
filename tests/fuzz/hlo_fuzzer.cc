// Feeds any text to the parser and every engine, and checks that an edit equals a fresh open.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "analysis/facts/counts.h"
#include "analysis/facts/fusion.h"
#include "analysis/facts/memory.h"
#include "analysis/facts/schedule.h"
#include "analysis/facts/timing.h"
#include "analysis/ir/hashing.h"
#include "analysis/snapshot.h"
#include "analysis/target/device.h"
#include "tests/support/describe.h"

namespace hlod {
namespace {

void RunEngines(const Snapshot& snapshot, uint64_t choice) {
  Options options;
  if (choice % 4 != 0) options.target = target::FindDevice(choice % 4 == 1 ? "cpu" : "h100-sxm");
  if (const uint64_t stage = choice / 4 % 4; stage < 3) options.stage = static_cast<Stage>(stage);
  const std::shared_ptr<const Snapshot> analysed = snapshot.WithOptions(options);
  analysed->EngineDiagnostics();
  analysed->TileDiagnostics();
  for (const auto& facts : analysed->modules()) {
    CountsOf(*facts);
    TimingOf(*facts);
    ScheduleOf(*facts);
    FusionOf(*facts);
    MemoryOf(*facts);
  }
}

// Reaches `text` by mending one character, in small chunks.
void CompareWithEdited(const std::string& text, const Snapshot& fresh, uint64_t choice) {
  if (text.empty()) return;
  const auto at = static_cast<uint32_t>(choice % text.size());
  std::string before = text;
  before[at] = text[(choice >> 32) % text.size()];
  const auto edited =
      Snapshot::Open(before, {}, {.chunk_bytes = 256})->Edit({at, at + 1}, text.substr(at, 1));
  const std::string expected = test::Describe(fresh);
  const std::string found = test::Describe(*edited);
  if (found == expected) return;
  std::fprintf(stderr, "After an edit at %u:\n%s\nFresh:\n%s\n", at, found.c_str(),
               expected.c_str());
  std::abort();
}

}  // namespace
}  // namespace hlod

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  const uint64_t choice = hlod::HashText(text);
  const auto snapshot = hlod::Snapshot::Open(text);
  hlod::RunEngines(*snapshot, choice >> 48);
  hlod::CompareWithEdited(text, *snapshot, choice);
  return 0;
}
