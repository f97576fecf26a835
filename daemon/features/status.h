// What a status bar shows about a document.

#pragma once

#include "analysis/snapshot.h"
#include "protocol/extensions.h"

namespace hlod::features {

// Of the first module of a snapshot on which `Prepare` has finished.
protocol::DocumentStatus StatusOf(const Snapshot& analysed);

}  // namespace hlod::features
