// Slices, paddings, windows and dimension numbers, decoded from an instruction's attributes.

#pragma once

#include <cstdint>
#include <vector>

#include "analysis/ir/instruction.h"

namespace hlod {

class Cursor;

struct SliceRange {
  int64_t start = 0;
  int64_t limit = 0;
  int64_t stride = 1;
};

struct Padding {
  int64_t low = 0;
  int64_t high = 0;
  int64_t interior = 0;
};

struct WindowDimension {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t pad_low = 0;
  int64_t pad_high = 0;
  int64_t base_dilation = 1;    // lhs_dilate
  int64_t window_dilation = 1;  // rhs_dilate
  bool reversed = false;
};

struct DotDimensions {
  Dims lhs_batch, rhs_batch, lhs_contracting, rhs_contracting;
};

// `dim_labels`, as the index of each dimension in its shape.
struct ConvolutionDimensions {
  int64_t input_batch = 0, input_feature = 0;
  int64_t kernel_input_feature = 0, kernel_output_feature = 0;
  int64_t output_batch = 0, output_feature = 0;
  Dims input_spatial, kernel_spatial, output_spatial;
};

// Each is empty when the attribute is absent.
std::vector<SliceRange> SliceOf(const Instruction& instruction);
std::vector<Padding> PaddingOf(const Instruction& instruction);
std::vector<WindowDimension> WindowOf(const Instruction& instruction);
DotDimensions DotDimensionsOf(const Instruction& instruction);
ConvolutionDimensions ConvolutionDimensionsOf(const Instruction& instruction);

// The grammar of each, which the parser checks them by.
std::vector<SliceRange> ReadSlice(Cursor& cursor);
std::vector<Padding> ReadPadding(Cursor& cursor);
std::vector<WindowDimension> ReadWindow(Cursor& cursor);
ConvolutionDimensions ReadDimensionLabels(Cursor& cursor);

}  // namespace hlod
