// Brings an indexing map to its normal form. Tiles are derived by matching on that form, so this
// decides what can be tiled.

#pragma once

#include "analysis/indexing/expr_simplifier.h"
#include "analysis/indexing/indexing_map.h"

namespace hlod::indexing {

// Tightens the domain, simplifies the results within it, rescales a range variable that must have
// one remainder, and drops the symbols that are left unused. The elements read stay the same.
IndexingMap Simplified(IndexingMap map, PointDimensions points = PointDimensions::kFold);

}  // namespace hlod::indexing
