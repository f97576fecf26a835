// The indexing map from an instruction's result to each of its operands.

#pragma once

#include <vector>

#include "analysis/indexing/indexing_map.h"
#include "analysis/ir/module.h"

namespace hlod::indexing {

// Not simplified. Undefined for an opcode without a rule, and for `fusion`, which has several. A
// dot's range variables are its contracted dimensions, in their order.
IndexingMap OperandMap(mlir::MLIRContext* context, const Module& module,
                       const Instruction& instruction, size_t operand);

// Whether `OperandMap` is the identity, without building it.
bool ReadsSameIndex(const Module& module, const Instruction& instruction, size_t operand);

inline constexpr size_t kMaxPathMaps = 4096;

// Simplified, and for a fusion one for each distinct path from an output to that operand. Empty
// when some path has no rule, or the paths have more than `kMaxPathMaps` maps between them.
std::vector<IndexingMap> OperandMaps(mlir::MLIRContext* context, const Module& module,
                                     const Instruction& instruction, size_t operand);

}  // namespace hlod::indexing
