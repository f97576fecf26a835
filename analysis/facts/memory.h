// A module's use of device memory.

#pragma once

#include <optional>
#include <string>

#include "analysis/facts/module_facts.h"
#include "analysis/ir/metadata.h"
#include "analysis/memory/profile.h"

namespace hlod {

// For text that is not fused yet, only `summary` is filled, without `temp`: `steps` is empty.
const memory::MemoryProfile& MemoryOf(const ModuleFacts& facts);

// What to call a buffer.
struct BufferLabel {
  // The argument's name in Python, or the end of its writer's `op_name`, or else the opcode.
  std::string name;
  std::optional<SourceFrame> source;
  bool inferred = false;  // The writer has no metadata, so this is a neighbour's.
};
BufferLabel LabelOf(const ModuleFacts& facts, const memory::Buffer& buffer);

}  // namespace hlod
