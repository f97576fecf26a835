// The one list of diagnostics about fusion and performance.

#pragma once

#include "analysis/diagnostics/diagnostic.h"
#include "analysis/facts/module_facts.h"

namespace hlod {

// Gated, grouped and capped, costliest first. Rules that the options switch off are left out.
const Diagnostics& FindingsOf(const ModuleFacts& facts);

}  // namespace hlod
