// The rule of each opcode, grouped by the file that holds it.

#pragma once

#include "analysis/ir/geometry.h"
#include "analysis/verify/checker.h"

namespace hlod::verify {

// elementwise.cc
void CheckElementwise(const Checker& check);

// movement.cc
void CheckBitcast(const Checker& check);
void CheckBroadcast(const Checker& check);
void CheckConcatenate(const Checker& check);
void CheckDimensionSize(const Checker& check);
void CheckDynamicSlice(const Checker& check);
void CheckDynamicUpdateSlice(const Checker& check);
void CheckIota(const Checker& check);
void CheckPad(const Checker& check);
void CheckReshape(const Checker& check);
void CheckReverse(const Checker& check);
void CheckSlice(const Checker& check);
void CheckTranspose(const Checker& check);

// gather_scatter.cc
void CheckGather(const Checker& check);
void CheckScatter(const Checker& check);

// contraction.cc
void CheckConvolution(const Checker& check);
void CheckDot(const Checker& check);
void CheckRaggedDot(const Checker& check);
void CheckScaledDot(const Checker& check);

// reduction.cc
void CheckMap(const Checker& check);
void CheckReduce(const Checker& check);
void CheckReduceWindow(const Checker& check);
void CheckScan(const Checker& check);
void CheckSelectAndScatter(const Checker& check);
void CheckSort(const Checker& check);
void CheckTopk(const Checker& check);
// The number of positions that a window takes along a dimension of `size`.
int64_t WindowedSize(const Checker& check, int64_t size, const WindowDimension& window);
// Checks a callee that folds the `count` operands from `first_input` into accumulators of the types
// of those from `first_initial`, and returns the shape of those accumulators over `dims`.
Shape ReducedShape(const Checker& check, size_t callee, size_t count, size_t first_input,
                   size_t first_initial, const Dims& dims);

// numeric.cc
void CheckBatchNorm(const Checker& check);
void CheckCholesky(const Checker& check);
void CheckFft(const Checker& check);
void CheckRng(const Checker& check);
void CheckRngBitGenerator(const Checker& check);
void CheckTriangularSolve(const Checker& check);

// calls.cc
void CheckCall(const Checker& check);
void CheckConditional(const Checker& check);
void CheckCustomCall(const Checker& check);
void CheckFusion(const Checker& check);
void CheckGetTupleElement(const Checker& check);
void CheckTuple(const Checker& check);
void CheckWhile(const Checker& check);
// Without quotes; "main" when none is written.
std::string_view ThreadOf(const Computation& computation);

// collectives.cc
void CheckAllGather(const Checker& check);
void CheckAllReduce(const Checker& check);
void CheckAllToAll(const Checker& check);
void CheckCollectiveBroadcast(const Checker& check);
void CheckCollectivePermute(const Checker& check);
void CheckRaggedAllToAll(const Checker& check);
void CheckReduceScatter(const Checker& check);

// async.cc
void CheckAsyncStart(const Checker& check);
void CheckAsyncStep(const Checker& check);
void CheckCopyStart(const Checker& check);
void CheckDone(const Checker& check);
void CheckTransfer(const Checker& check);
void CheckTransferDone(const Checker& check);

// annotations.cc: what any instruction may carry.
void CheckSharding(const Checker& check);
void CheckWrittenOperandShapes(const Checker& check);
void CheckResultKind(const Checker& check);

}  // namespace hlod::verify
