// A module's counts, trip counts and executions.

#pragma once

#include "analysis/facts/module_facts.h"
#include "analysis/latency/counts.h"
#include "analysis/latency/executions.h"

namespace hlod {

const latency::ModuleCounts& CountsOf(const ModuleFacts& facts);
const latency::Executions& ExecutionsOf(const ModuleFacts& facts);

}  // namespace hlod
