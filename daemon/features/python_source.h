// Between a module and the Python that made it, in both directions.

#pragma once

#include <optional>
#include <vector>

#include "analysis/ir/metadata.h"
#include "daemon/features/context.h"
#include "protocol/extensions.h"

namespace hlod::features {

// The stack of the instruction at `position`, innermost first, then the other lines of its members.
std::vector<protocol::SourceLocation> SourceLocations(const Context& context,
                                                      protocol::Position position);

// Each line that takes time and whose file is on this machine, slowest first.
std::vector<protocol::SourceLineCost> SourceCosts(const Context& context);

// Nothing when the file is not on this machine.
std::optional<protocol::Location> LocateSource(const Context& context, const SourceFrame& frame);

}  // namespace hlod::features
