#include "analysis/facts/memory.h"

namespace hlod {

const memory::MemoryProfile& MemoryOf(const ModuleFacts& facts) {
  return facts.Memo<memory::MemoryProfile>([&] {
    if (facts.traits().stage == Stage::kOptimized) {
      return memory::ProfileMemory(facts.module(), facts.uses(), facts.cancellation());
    }
    memory::MemoryProfile profile;
    profile.summary = memory::SummarizeInterface(facts.module());
    return profile;
  });
}

BufferLabel LabelOf(const ModuleFacts& facts, const memory::Buffer& buffer) {
  return memory::LabelBuffer(facts.module(), facts.uses(), facts.frames(), buffer);
}

}  // namespace hlod
