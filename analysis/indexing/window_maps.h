// The indexing maps of padding and of sliding windows.

#pragma once

#include <span>

#include "analysis/indexing/indexing_map.h"
#include "analysis/ir/geometry.h"

namespace hlod::indexing {

// Its domain is the part of the result that comes from the operand.
IndexingMap PadMap(mlir::MLIRContext* context, const Dims& result,
                   std::span<const Padding> padding);

IndexingMap ReduceWindowMap(mlir::MLIRContext* context, const Dims& result, const Dims& operand,
                            std::span<const WindowDimension> window);

IndexingMap ConvolutionInputMap(mlir::MLIRContext* context, const Instruction& convolution,
                                const Dims& input, const Dims& kernel);
IndexingMap ConvolutionKernelMap(mlir::MLIRContext* context, const Instruction& convolution,
                                 const Dims& kernel);

}  // namespace hlod::indexing
