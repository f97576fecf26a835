#include "daemon/features/words/geometry.h"

#include <algorithm>
#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "analysis/diagnostics/format.h"
#include "analysis/ir/geometry.h"

namespace hlod::features {
namespace {

std::string DimensionLabel(size_t dimension) {
  return absl::StrFormat("Dim %d", dimension);
}

// "dimension 2", "dimensions 0, 1".
std::string NameDimensions(const Dims& dimensions) {
  if (dimensions.empty()) return "no dimension";
  return (dimensions.size() == 1 ? "dimension " : "dimensions ") + absl::StrJoin(dimensions, ", ");
}

// "8 x 512".
std::string SizesAt(const Shape& shape, const Dims& dimensions) {
  std::vector<std::string> sizes;
  for (int64_t dimension : dimensions) {
    if (dimension >= 0 && dimension < shape.rank()) {
      sizes.push_back(FormatCount(shape.dims[dimension]));
    }
  }
  return sizes.empty() ? "1" : absl::StrJoin(sizes, " x ");
}

Dims OtherDimensions(const Shape& shape, const Dims& first, const Dims& second = {}) {
  Dims others;
  for (int64_t dimension = 0; dimension < shape.rank(); ++dimension) {
    if (std::ranges::count(first, dimension) + std::ranges::count(second, dimension) == 0) {
      others.push_back(dimension);
    }
  }
  return others;
}

std::string DescribeWindowDimension(const WindowDimension& window) {
  std::string text = absl::StrFormat("size %d, stride %d", window.size, window.stride);
  if (window.pad_low != 0 || window.pad_high != 0) {
    absl::StrAppendFormat(&text, ", padded by %d before and %d after", window.pad_low,
                          window.pad_high);
  }
  if (window.base_dilation != 1) {
    absl::StrAppendFormat(&text, ", input elements %d apart", window.base_dilation);
  }
  if (window.window_dilation != 1) {
    absl::StrAppendFormat(&text, ", window elements %d apart", window.window_dilation);
  }
  return window.reversed ? text + ", reversed" : text;
}

std::string RoleOfDimensions(const Module& module, const Instruction& instruction) {
  const Dims dimensions = instruction.dimensions();
  const Shape& operand = module.Operand(instruction, 0).shape();
  const std::string named = NameDimensions(dimensions);
  const std::string sized = absl::StrFormat("%s (%s)", named, SizesAt(operand, dimensions));
  switch (instruction.opcode()) {
    case Opcode::kBroadcast: {
      const Dims added = OtherDimensions(instruction.shape(), dimensions);
      const std::string repeated = absl::StrFormat("repeated along %s (%s)", NameDimensions(added),
                                                   SizesAt(instruction.shape(), added));
      if (dimensions.empty()) return "the scalar is " + repeated;
      return absl::StrFormat("the operand becomes %s of the result, and is %s", named, repeated);
    }
    case Opcode::kTranspose:
      return "the result has the operand's " + named + ", in that order";
    case Opcode::kReduce:
      return absl::StrFormat("reduces %s, and keeps %s", sized,
                             NameDimensions(OtherDimensions(operand, dimensions)));
    case Opcode::kReverse:
      return "flips " + sized;
    case Opcode::kSort:
      return "sorts along " + sized;
    case Opcode::kScan:
      return "steps along " + sized;
    case Opcode::kConcatenate:
    case Opcode::kAllGather:
    case Opcode::kAllGatherStart:
      return "joins along " + named;
    case Opcode::kReduceScatter:
    case Opcode::kAllToAll:
      return "splits " + sized + " among the devices";
    default:
      return "";
  }
}

}  // namespace

void DescribeDot(const Module& module, const Instruction& dot, Card& card) {
  if (dot.Is(Opcode::kUnknown) || dot.operands().size() < 2) return;
  const DotDimensions numbers = DotDimensionsOf(dot);
  const Shape& lhs = module.Operand(dot, 0).shape();
  const Shape& rhs = module.Operand(dot, 1).shape();
  const auto paired = [&](const Dims& left, const Dims& right) {
    return absl::StrFormat("%s: lhs %s with rhs %s", SizesAt(lhs, left), NameDimensions(left),
                           NameDimensions(right));
  };
  const auto kept = [](const char* side, const Shape& shape, const Dims& free) {
    if (free.empty()) return std::string("1");
    return absl::StrFormat("%s: %s %s", SizesAt(shape, free), side, NameDimensions(free));
  };
  if (!numbers.lhs_batch.empty()) card.Row("Batch", paired(numbers.lhs_batch, numbers.rhs_batch));
  card.Row("M", kept("lhs", lhs, OtherDimensions(lhs, numbers.lhs_batch, numbers.lhs_contracting)));
  Dims rhs_taken = numbers.rhs_batch;
  for (int64_t group : dot.Integers(Attr::kRhsGroupDims)) rhs_taken.push_back(group);
  card.Row("N", kept("rhs", rhs, OtherDimensions(rhs, rhs_taken, numbers.rhs_contracting)));
  card.Row("K", numbers.lhs_contracting.empty()
                    ? "nothing is contracted: an outer product"
                    : paired(numbers.lhs_contracting, numbers.rhs_contracting) + ", contracted");
}

void DescribeDimensions(const Module& module, const Instruction& instruction, Card& card) {
  if (instruction.Is(Opcode::kUnknown) || instruction.operands().empty()) return;
  card.Row("Here", RoleOfDimensions(module, instruction));
}

void DescribeWindow(const Instruction& instruction, Card& card) {
  const std::vector<WindowDimension> window = WindowOf(instruction);
  for (size_t dimension = 0; dimension < window.size(); ++dimension) {
    card.Row(DimensionLabel(dimension), DescribeWindowDimension(window[dimension]));
  }
}

void DescribeDimensionLabels(const Instruction& instruction, Card& card) {
  const ConvolutionDimensions roles = ConvolutionDimensionsOf(instruction);
  const auto spatial = [](const Dims& dimensions) {
    return dimensions.empty() ? "" : ", space in " + absl::StrJoin(dimensions, " and ");
  };
  card.Row("Input", absl::StrFormat("batch in dimension %d, features in %d%s", roles.input_batch,
                                    roles.input_feature, spatial(roles.input_spatial)));
  card.Row("Kernel", absl::StrFormat("input features in dimension %d, output features in %d%s",
                                     roles.kernel_input_feature, roles.kernel_output_feature,
                                     spatial(roles.kernel_spatial)));
  card.Row("Output", absl::StrFormat("batch in dimension %d, features in %d%s", roles.output_batch,
                                     roles.output_feature, spatial(roles.output_spatial)));
}

void DescribeSlice(const Instruction& instruction, Card& card) {
  const std::vector<SliceRange> ranges = SliceOf(instruction);
  for (size_t dimension = 0; dimension < ranges.size(); ++dimension) {
    const SliceRange& range = ranges[dimension];
    std::string text = absl::StrFormat("from %d to before %d", range.start, range.limit);
    if (range.stride != 1) absl::StrAppendFormat(&text, ", in steps of %d", range.stride);
    card.Row(DimensionLabel(dimension), text);
  }
}

void DescribePadding(const Instruction& instruction, Card& card) {
  const std::vector<Padding> paddings = PaddingOf(instruction);
  for (size_t dimension = 0; dimension < paddings.size(); ++dimension) {
    const Padding& padding = paddings[dimension];
    std::string text = absl::StrFormat("%d before, %d after", padding.low, padding.high);
    if (padding.interior != 0) absl::StrAppendFormat(&text, ", %d between", padding.interior);
    card.Row(DimensionLabel(dimension), text);
  }
}

}  // namespace hlod::features
