// A module's use of device memory.

#pragma once

#include "analysis/facts/module_facts.h"
#include "analysis/memory/label.h"
#include "analysis/memory/profile.h"

namespace hlod {

// For text that is not fused yet, only `summary` is filled, without `temp`: `steps` is empty.
const memory::MemoryProfile& MemoryOf(const ModuleFacts& facts);

using BufferLabel = memory::BufferLabel;
BufferLabel LabelOf(const ModuleFacts& facts, const memory::Buffer& buffer);

}  // namespace hlod
