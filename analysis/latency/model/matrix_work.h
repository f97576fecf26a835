// Dots, convolutions and attention as matrix products.

#pragma once

#include <optional>

#include "analysis/latency/model/work.h"

namespace hlod::latency::model {

// Whether each row starts on 16 bytes, as copies that bypass the registers need.
bool HasAlignedRows(const Shape& shape);

// For `dot`, `scaled-dot` and `ragged-dot`.
MatrixWork DescribeDot(const Module& module, const Instruction& dot, const target::Device& device);

// For a `convolution`, or a cuDNN call of any direction. Nothing when its attributes do not fit its
// shapes, which nothing checks for a custom call.
std::optional<MatrixWork> DescribeConvolution(const Module& module, const Instruction& convolution,
                                              const target::Device& device);

// For a call of cuBLAS or cuBLASLt.
std::optional<MatrixWork> DescribeBlasCall(const Module& module, const Instruction& call,
                                           const target::Device& device);

// For cuDNN's fused attention.
std::optional<MatrixWork> DescribeAttention(const Module& module, const Instruction& call,
                                            const target::Device& device);

}  // namespace hlod::latency::model
