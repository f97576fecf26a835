// The kernels of a module, and what keeps them apart.

#pragma once

#include "analysis/facts/module_facts.h"
#include "analysis/findings/finding.h"
#include "analysis/fusion/plan.h"

namespace hlod {

// The backend chooses between XLA:CPU's rules and XLA:GPU's, and the stage between running the
// pass and explaining the fusions that the text has. Empty for a TPU module.
const fusion::Plan& FusionOf(const ModuleFacts& facts);

// The refusals that may become diagnostics, before the gate.
findings::Findings FusionFindingsOf(const ModuleFacts& facts);

}  // namespace hlod
