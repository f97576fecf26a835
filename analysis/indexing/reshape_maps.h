// The indexing maps of the instructions that only rearrange elements.

#pragma once

#include "analysis/indexing/indexing_map.h"
#include "analysis/ir/shape.h"

namespace hlod::indexing {

// Operand dimension `permutation[i]` is the result's dimension i.
IndexingMap TransposeMap(mlir::MLIRContext* context, const Dims& result, const Dims& permutation);

// Both are undefined when the element counts differ.
IndexingMap ReshapeMap(mlir::MLIRContext* context, const Dims& result, const Dims& operand);
IndexingMap BitcastMap(mlir::MLIRContext* context, const Shape& result, const Shape& operand);

// Splits a row-major position over `extents`, which are all positive.
Exprs Delinearize(mlir::AffineExpr position, std::span<const int64_t> extents);

}  // namespace hlod::indexing
