// The report: one HTML page, with its script, style and data inside it, that works offline.

#pragma once

#include <string>
#include <string_view>

#include "analysis/snapshot.h"

namespace hlod::workspace {
struct ProfileOverlay;
}

namespace hlod::report {

// `facts` is one of the snapshot's modules, and `title` names its file. With a profile, measured
// times stand beside the estimates. Runs every engine, so it may throw `Cancelled`.
std::string RenderPage(const Snapshot& snapshot, const ModuleFacts& facts, std::string_view title,
                       const workspace::ProfileOverlay* profile = nullptr);

}  // namespace hlod::report
