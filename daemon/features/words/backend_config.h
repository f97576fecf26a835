// A `backend_config` in words.

#pragma once

#include "analysis/ir/instruction.h"
#include "daemon/features/card.h"

namespace hlod::features {

// A row for each field that is set. Most of a config is defaults, which are left out.
void DescribeBackendConfig(const Instruction& instruction, Card& card);

}  // namespace hlod::features
