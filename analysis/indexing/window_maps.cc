#include "analysis/indexing/window_maps.h"

#include <algorithm>

namespace hlod::indexing {
namespace {

mlir::AffineExpr AddRangeVariable(mlir::MLIRContext* context, IndexingMap& map, int64_t extent) {
  map.ranges.push_back(Interval::OfExtent(extent));
  return mlir::getAffineSymbolExpr(map.ranges.size() - 1, context);
}

// The operand index under the window at `position`. Constrains it to skip padding and holes.
mlir::AffineExpr SlideWindow(IndexingMap& map, mlir::AffineExpr position,
                             const WindowDimension& window, int64_t operand_extent) {
  const mlir::AffineExpr tap = AddRangeVariable(position.getContext(), map, window.size);
  const mlir::AffineExpr dilated =
      position * window.stride + tap * window.window_dilation - window.pad_low;
  map.constraints.push_back({dilated, {0, (operand_extent - 1) * window.base_dilation}});
  map.constraints.push_back({dilated % window.base_dilation, {0, 0}});
  return dilated.floorDiv(window.base_dilation);
}

// The verifier bounds a window's reach only where there is something to slide it over.
bool CanSlide(std::span<const WindowDimension> window) {
  constexpr int64_t kLimit = INT32_MAX;
  return std::ranges::all_of(window, [](const WindowDimension& dimension) {
    const auto factors = {dimension.stride, dimension.base_dilation, dimension.window_dilation};
    return std::min(factors) >= 1 && std::max(factors) <= kLimit;
  });
}

}  // namespace

IndexingMap PadMap(mlir::MLIRContext* context, const Dims& result,
                   std::span<const Padding> padding) {
  IndexingMap map = IndexingMap::Over(context, result, {});
  Exprs coordinates;
  for (size_t i = 0; i < result.size(); ++i) {
    const auto [low, high, interior] = padding[i];
    if (interior < 0 || interior == INT64_MAX) return {};
    const mlir::AffineExpr shifted = mlir::getAffineDimExpr(i, context) - low;
    map.dimensions[i] = {std::max<int64_t>(0, low), result[i] - 1 - std::max<int64_t>(0, high)};
    if (interior > 0) map.constraints.push_back({shifted % (interior + 1), {0, 0}});
    coordinates.push_back(shifted.floorDiv(interior + 1));
  }
  map.SetResults(context, coordinates);
  return map;
}

IndexingMap ReduceWindowMap(mlir::MLIRContext* context, const Dims& result, const Dims& operand,
                            std::span<const WindowDimension> window) {
  if (window.size() != result.size() || !CanSlide(window)) return {};
  IndexingMap map = IndexingMap::Over(context, result, {});
  Exprs coordinates = DimensionVariables(context, result.size());
  for (size_t i = 0; i < result.size(); ++i) {
    coordinates[i] = SlideWindow(map, coordinates[i], window[i], operand[i]);
  }
  map.SetResults(context, coordinates);
  return map;
}

IndexingMap ConvolutionInputMap(mlir::MLIRContext* context, const Instruction& convolution,
                                const Dims& input, const Dims& kernel) {
  const ConvolutionDimensions labels = ConvolutionDimensionsOf(convolution);
  const std::vector<WindowDimension> window = WindowOf(convolution);
  if (window.size() != labels.input_spatial.size() || !CanSlide(window)) return {};
  const Dims& result = convolution.shape().dims;
  const Exprs output = DimensionVariables(context, result.size());
  IndexingMap map = IndexingMap::Over(context, result, {});
  Exprs coordinates(input.size());
  for (size_t i = 0; i < window.size(); ++i) {
    const int64_t dimension = labels.input_spatial[i];
    coordinates[dimension] =
        SlideWindow(map, output[labels.output_spatial[i]], window[i], input[dimension]);
  }

  const int64_t inputs_per_group = kernel[labels.kernel_input_feature];
  mlir::AffineExpr feature = AddRangeVariable(context, map, inputs_per_group);
  const int64_t feature_groups = convolution.Integer(Attr::kFeatureGroupCount, 1);
  if (feature_groups > 1 && result[labels.output_feature] >= feature_groups) {
    const int64_t outputs_per_group = result[labels.output_feature] / feature_groups;
    feature =
        feature + output[labels.output_feature].floorDiv(outputs_per_group) * inputs_per_group;
  }
  coordinates[labels.input_feature] = feature;

  mlir::AffineExpr batch = output[labels.output_batch];
  const int64_t batch_groups = convolution.Integer(Attr::kBatchGroupCount, 1);
  if (batch_groups > 1) {
    batch = batch + AddRangeVariable(context, map, batch_groups) * result[labels.output_batch];
  }
  coordinates[labels.input_batch] = batch;
  map.SetResults(context, coordinates);
  return map;
}

IndexingMap ConvolutionKernelMap(mlir::MLIRContext* context, const Instruction& convolution,
                                 const Dims& kernel) {
  const ConvolutionDimensions labels = ConvolutionDimensionsOf(convolution);
  IndexingMap map = IndexingMap::Over(context, convolution.shape().dims, {});
  Exprs coordinates(kernel.size());
  for (int64_t dimension : labels.kernel_spatial) {
    coordinates[dimension] = AddRangeVariable(context, map, kernel[dimension]);
  }
  coordinates[labels.kernel_input_feature] =
      AddRangeVariable(context, map, kernel[labels.kernel_input_feature]);
  coordinates[labels.kernel_output_feature] =
      mlir::getAffineDimExpr(labels.output_feature, context);
  map.SetResults(context, coordinates);
  return map;
}

}  // namespace hlod::indexing
