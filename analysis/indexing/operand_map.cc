#include "analysis/indexing/operand_map.h"

#include <algorithm>
#include <optional>

#include "analysis/indexing/reshape_maps.h"
#include "analysis/indexing/window_maps.h"
#include "analysis/ir/geometry.h"

namespace hlod::indexing {
namespace {

using mlir::AffineExpr;

std::optional<size_t> PositionIn(const Dims& list, int64_t value) {
  const auto* found = std::ranges::find(list, value);
  if (found == list.end()) return std::nullopt;
  return found - list.begin();
}

// The array that an operand contributes to. Variadic instructions return one for each input.
const Shape& ResultArrayFor(const Instruction& instruction, size_t operand) {
  const Shape& shape = instruction.shape();
  if (!shape.is_tuple() || shape.elements.empty()) return shape;
  return shape.elements[operand % shape.elements.size()];
}

// The rule of each opcode, for one operand. The instruction has passed the verifier.
class OperandRules {
 public:
  OperandRules(mlir::MLIRContext* context, const Module& module, const Instruction& instruction,
               size_t operand)
      : context_(context),
        module_(module),
        instruction_(instruction),
        operand_(operand),
        result_(ResultArrayFor(instruction, operand)),
        input_(module.Operand(instruction, operand).shape()),
        output_(DimensionVariables(context, result_.rank())) {}

  IndexingMap Apply() const {
    if (!result_.is_array()) return {};
    if (ReadsSameIndex(module_, instruction_, operand_)) return Map(output_);
    if (!input_.is_array()) return {};
    switch (instruction_.opcode()) {
      case Opcode::kBroadcast:
        return Broadcast();
      case Opcode::kTranspose:
        return TransposeMap(context_, result_.dims, instruction_.dimensions());
      case Opcode::kReverse:
        return Reverse();
      case Opcode::kSlice:
        return Slice();
      case Opcode::kConcatenate:
        return Concatenate();
      case Opcode::kPad:
        return operand_ == 0 ? PadMap(context_, result_.dims, PaddingOf(instruction_)) : Map({});
      case Opcode::kReshape:
        return ReshapeMap(context_, result_.dims, input_.dims);
      case Opcode::kBitcast:
        return BitcastMap(context_, result_, input_);
      case Opcode::kReduce:
        return IsInitialValue() ? Map({}) : Reduce();
      case Opcode::kReduceWindow:
        if (IsInitialValue()) return Map({});
        return ReduceWindowMap(context_, result_.dims, input_.dims, WindowOf(instruction_));
      case Opcode::kDot:
      case Opcode::kScaledDot:
        return Dot();
      case Opcode::kConvolution:
        if (operand_ == 1) return ConvolutionKernelMap(context_, instruction_, input_.dims);
        if (operand_ > 1) return {};
        return ConvolutionInputMap(context_, instruction_, input_.dims, DimsOf(1));
      case Opcode::kDynamicSlice:
        return operand_ == 0 ? DynamicSlice() : Whole();
      case Opcode::kDynamicUpdateSlice:
        return operand_ == 1 ? DynamicUpdate() : Whole();
      case Opcode::kGather:
        return operand_ == 0 ? GatheredOperand() : GatherIndices();
      case Opcode::kAllGather:
        return AllGather();
      default:
        return IsElementwise(instruction_.opcode()) && input_.is_scalar() ? Map({}) : IndexingMap();
    }
  }

 private:
  IndexingMap Map(llvm::ArrayRef<AffineExpr> results, Intervals ranges = {},
                  std::vector<RuntimeVariable> runtimes = {}) const {
    return IndexingMap::Over(context_, result_.dims, results, std::move(ranges),
                             std::move(runtimes));
  }
  AffineExpr Constant(int64_t value) const { return mlir::getAffineConstantExpr(value, context_); }
  AffineExpr Symbol(size_t position) const { return mlir::getAffineSymbolExpr(position, context_); }
  const Dims& DimsOf(size_t operand) const {
    return module_.Operand(instruction_, operand).shape().dims;
  }
  bool IsInitialValue() const { return operand_ >= instruction_.operands().size() / 2; }

  // Every output element reads all of the operand.
  IndexingMap Whole() const {
    Exprs results;
    Intervals ranges;
    for (int64_t extent : input_.dims) {
      results.push_back(Symbol(ranges.size()));
      ranges.push_back(Interval::OfExtent(extent));
    }
    return Map(results, ranges);
  }

  IndexingMap Broadcast() const {
    const Dims dimensions = instruction_.dimensions();
    Exprs results;
    for (size_t i = 0; i < dimensions.size(); ++i) {
      const bool stretched = input_.dims[i] != result_.dims[dimensions[i]];
      results.push_back(stretched ? Constant(0) : output_[dimensions[i]]);
    }
    return Map(results);
  }

  IndexingMap Reverse() const {
    Exprs results = output_;
    for (int64_t i : instruction_.dimensions()) results[i] = -output_[i] + (result_.dims[i] - 1);
    return Map(results);
  }

  IndexingMap Slice() const {
    Exprs results;
    for (const SliceRange& range : SliceOf(instruction_)) {
      results.push_back(output_[results.size()] * range.stride + range.start);
    }
    return Map(results);
  }

  IndexingMap Concatenate() const {
    const int64_t joined = instruction_.dimensions().front();
    int64_t offset = 0;
    for (size_t i = 0; i < operand_; ++i) offset += DimsOf(i)[joined];
    Exprs results = output_;
    results[joined] = output_[joined] - offset;
    IndexingMap map = Map(results);
    map.dimensions[joined] = {offset, offset + input_.dims[joined] - 1};
    return map;
  }

  IndexingMap Reduce() const {
    const Dims reduced = instruction_.dimensions();
    Exprs results;
    Intervals ranges;
    for (int i = 0; i < input_.rank(); ++i) {
      if (PositionIn(reduced, i)) {
        results.push_back(Symbol(ranges.size()));
        ranges.push_back(Interval::OfExtent(input_.dims[i]));
      } else {
        results.push_back(output_[i - ranges.size()]);
      }
    }
    return Map(results, ranges);
  }

  // Operands 2 and 3 are the scales of operands 0 and 1.
  IndexingMap Dot() const {
    const bool is_scale = operand_ >= 2;
    if (is_scale && !instruction_.Is(Opcode::kScaledDot)) return {};
    const bool is_lhs = operand_ % 2 == 0;
    const DotDimensions dot = DotDimensionsOf(instruction_);
    const Dims& batch = is_lhs ? dot.lhs_batch : dot.rhs_batch;
    const Dims& contracted = is_lhs ? dot.lhs_contracting : dot.rhs_contracting;
    const Dims& data = DimsOf(operand_ % 2);
    Intervals ranges;
    for (int64_t dimension : contracted) ranges.push_back(Interval::OfExtent(data[dimension]));
    if (is_scale && input_.is_scalar()) return Map({}, ranges);
    if (input_.dims.size() != data.size()) return {};

    size_t next_free = is_lhs ? batch.size() : DimsOf(0).size() - contracted.size();
    Exprs results;
    for (size_t i = 0; i < data.size(); ++i) {
      if (const std::optional<size_t> position = PositionIn(batch, i)) {
        results.push_back(output_[*position]);
      } else if (const std::optional<size_t> pair = PositionIn(contracted, i)) {
        results.push_back(Symbol(*pair));
      } else {
        results.push_back(output_[next_free++]);
      }
      if (is_scale && input_.dims[i] > 0 && data[i] > input_.dims[i]) {
        results[i] = results[i].floorDiv(data[i] / input_.dims[i]);
      }
    }
    return Map(results, ranges);
  }

  // Where a window starts in one dimension: a constant if the text tells, else a new variable.
  AffineExpr DynamicStart(size_t first_index, size_t dimension, Interval bounds,
                          std::vector<RuntimeVariable>& runtimes) const {
    // Old modules pass all the starts as one vector.
    const bool packed = !DimsOf(first_index).empty();
    const Instruction& source =
        module_.Operand(instruction_, first_index + (packed ? 0 : dimension));
    if (!packed && source.Is(Opcode::kConstant)) {
      const std::optional<double> value = source.ScalarValue();
      if (value && *value >= 0 && *value <= static_cast<double>(bounds.upper)) {
        return Constant(static_cast<int64_t>(*value));
      }
    }
    runtimes.push_back({bounds, source.id(), packed ? Exprs{Constant(dimension)} : Exprs()});
    return Symbol(runtimes.size() - 1);
  }

  IndexingMap DynamicSlice() const {
    Exprs results = output_;
    std::vector<RuntimeVariable> runtimes;
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = results[i] + DynamicStart(1, i, {0, input_.dims[i] - result_.dims[i]}, runtimes);
    }
    return Map(results, {}, runtimes);
  }

  IndexingMap DynamicUpdate() const {
    Exprs results = output_;
    std::vector<RuntimeVariable> runtimes;
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = results[i] - DynamicStart(2, i, {0, result_.dims[i] - input_.dims[i]}, runtimes);
    }
    IndexingMap map = Map(results, {}, runtimes);
    for (size_t i = 0; i < results.size(); ++i) {
      map.constraints.push_back({results[i], Interval::OfExtent(input_.dims[i])});
    }
    return map;
  }

  // The element of a gather's indices for this output, at `component` of the index vector.
  Exprs IndicesElement(AffineExpr component) const {
    const Dims offsets = instruction_.Integers(Attr::kOffsetDims);
    Exprs element;
    for (size_t i = 0; i < output_.size(); ++i) {
      if (!PositionIn(offsets, i)) element.push_back(output_[i]);
    }
    const size_t vector_dimension = instruction_.Integer(Attr::kIndexVectorDim);
    if (vector_dimension < DimsOf(1).size()) {
      element.insert(element.begin() + vector_dimension, component);
    }
    return element;
  }

  IndexingMap GatherIndices() const {
    const int64_t components = instruction_.Integers(Attr::kStartIndexMap).size();
    return Map(IndicesElement(Symbol(0)), {Interval::OfExtent(components)});
  }

  IndexingMap GatheredOperand() const {
    const Dims offsets = instruction_.Integers(Attr::kOffsetDims);
    const Dims collapsed = instruction_.Integers(Attr::kCollapsedSliceDims);
    const Dims batching = instruction_.Integers(Attr::kOperandBatchingDims);
    const Dims indices_batching = instruction_.Integers(Attr::kStartIndicesBatchingDims);
    const Dims indexed = instruction_.Integers(Attr::kStartIndexMap);
    const Dims slice_sizes = instruction_.Integers(Attr::kSliceSizes);
    Exprs results;
    std::vector<RuntimeVariable> runtimes;
    size_t next_offset = 0;
    for (int i = 0; i < input_.rank(); ++i) {
      if (const std::optional<size_t> pair = PositionIn(batching, i)) {
        results.push_back(IndicesElement(Constant(0))[indices_batching[*pair]]);
        continue;
      }
      results.push_back(PositionIn(collapsed, i) ? Constant(0) : output_[offsets[next_offset++]]);
      if (const std::optional<size_t> component = PositionIn(indexed, i)) {
        results[i] = results[i] + Symbol(runtimes.size());
        runtimes.push_back({{0, input_.dims[i] - slice_sizes[i]},
                            instruction_.operand(1),
                            IndicesElement(Constant(*component))});
      }
    }
    return Map(results, {}, runtimes);
  }

  IndexingMap AllGather() const {
    Exprs results = output_;
    const int64_t gathered = instruction_.dimensions().front();
    if (input_.dims[gathered] > 0) results[gathered] = results[gathered] % input_.dims[gathered];
    return Map(results);
  }

  mlir::MLIRContext* context_;
  const Module& module_;
  const Instruction& instruction_;
  size_t operand_;
  const Shape& result_;
  const Shape& input_;
  Exprs output_;
};

}  // namespace

bool ReadsSameIndex(const Module& module, const Instruction& instruction, size_t operand) {
  const Opcode opcode = instruction.opcode();
  if (opcode == Opcode::kGetTupleElement) return instruction.shape().is_array();
  if (opcode == Opcode::kDynamicUpdateSlice) return operand == 0;
  if (!IsElementwise(opcode) && opcode != Opcode::kMap && opcode != Opcode::kAllReduce) {
    return false;
  }
  const Shape& input = module.Operand(instruction, operand).shape();
  return input.is_array() && input.dims == ResultArrayFor(instruction, operand).dims;
}

IndexingMap OperandMap(mlir::MLIRContext* context, const Module& module,
                       const Instruction& instruction, size_t operand) {
  return OperandRules(context, module, instruction, operand).Apply();
}

}  // namespace hlod::indexing
