#include "analysis/tiling/symbolic_kernel.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include <absl/strings/str_format.h>

#include "analysis/diagnostics/format.h"
#include "analysis/indexing/operand_map.h"
#include "analysis/indexing/simplify.h"
#include "analysis/ir/geometry.h"

namespace hlod::tiling {
namespace {

using indexing::IndexingMap;
using indexing::PointDimensions;

bool HasUnitDimensionOutside(const Shape& shape, const Dims& skipped) {
  for (int i = 0; i < shape.rank(); ++i) {
    if (shape.dims[i] == 1 && std::ranges::find(skipped, i) == skipped.end()) return true;
  }
  return false;
}

// Whether the instruction needs a tile that overhangs a dimension of extent 1 to keep its size.
bool NeedsPointDimensions(const KernelGraph& graph, int node) {
  const auto shape_of = [&](int operand) -> const Shape& {
    return graph[graph.operands(node)[operand]].shape();
  };
  switch (graph.opcode(node)) {
    case Opcode::kPad:
      return true;
    case Opcode::kConcatenate: {
      const int64_t joined = graph[node].dimensions().front();
      return std::ranges::any_of(graph.operands(node), [&](int operand) {
        return graph[operand].shape().dims[joined] == 1;
      });
    }
    case Opcode::kDot:
    case Opcode::kScaledDot: {
      const DotDimensions dot = DotDimensionsOf(graph[node]);
      return HasUnitDimensionOutside(shape_of(0), dot.lhs_batch) ||
             HasUnitDimensionOutside(shape_of(1), dot.rhs_batch);
    }
    default:
      return false;
  }
}

class Propagation {
 public:
  explicit Propagation(SymbolicKernel& kernel) : kernel_(kernel), graph_(kernel.graph) {}

  void Run() {
    if (!FindRealRoot() || !CheckShapes()) return;
    ListParameters();
    const int root = graph_.roots()[kernel_.real_output];
    mlir::MLIRContext* context = kernel_.context.get();
    const auto coordinates = indexing::DimensionVariables(context, kernel_.root_shape().rank());
    kernel_.regions.emplace_back();
    kernel_.nodes_of.resize(graph_.size());
    const std::optional<int> access =
        Intern(IndexingMap::Over(context, kernel_.parameter_extents, coordinates), root);
    if (!access) return;
    Reach({.node = root, .access = *access});

    for (int node : std::views::reverse(graph_.live())) {
      if (!ReachOperandsOf(node)) return;
    }
    for (int node : graph_.live()) {
      const std::vector<int>& reached = kernel_.nodes_of[node];
      kernel_.order.insert(kernel_.order.end(), reached.begin(), reached.end());
    }
  }

 private:
  bool Fail(Obstacle::Kind kind, int node, std::string reason) {
    kernel_.obstacle = Obstacle{kind, node, std::move(reason)};
    return false;
  }

  bool CheckShapes() {
    if (graph_.roots().empty()) return Fail(Obstacle::Kind::kNotTileable, -1, "it has no output");
    for (int node : graph_.live()) {
      const Shape& shape = graph_[node].shape();
      if (graph_.opcode(node) == Opcode::kUnknown || shape.is_unknown()) {
        return Fail(Obstacle::Kind::kUnknownInstruction, node, "it is broken or unknown");
      }
      if (!shape.is_array()) return Fail(Obstacle::Kind::kNotTileable, node, "it is not an array");
      if (shape.rank() > kMaxTiledRank) {
        return Fail(Obstacle::Kind::kOverBudget, node,
                    absl::StrFormat("an array has more than %d dimensions", kMaxTiledRank));
      }
      if (shape.element_count() == 0) {
        return Fail(Obstacle::Kind::kUnknownInstruction, node, "it has no elements");
      }
    }
    return true;
  }

  bool FindRealRoot() {
    std::vector<bool> used(graph_.size());
    for (int node : graph_.live()) {
      for (int operand : graph_.operands(node)) used[operand] = true;
    }
    bool found = false;
    for (size_t output = 0; output < graph_.roots().size(); ++output) {
      const int root = graph_.roots()[output];
      if (used[root]) continue;
      if (found) {
        return Fail(Obstacle::Kind::kIndependentRoots, root,
                    "it is a second output that nothing in the fusion uses");
      }
      found = true;
      kernel_.real_output = static_cast<int>(output);
    }
    return true;
  }

  void ListParameters() {
    Dims& extents = kernel_.parameter_extents;
    extents = kernel_.root_shape().dims;
    for (int dot : graph_.dots()) {
      dot_index_[dot] = static_cast<int>(kernel_.first_dot_parameter.size());
      kernel_.first_dot_parameter.push_back(static_cast<int>(extents.size()));
      const Shape& lhs = graph_[graph_.operands(dot)[0]].shape();
      for (int64_t i : DotDimensionsOf(graph_[dot]).lhs_contracting) extents.push_back(lhs.dims[i]);
    }
    kernel_.first_dot_parameter.push_back(static_cast<int>(extents.size()));
    kernel_.preserves_points = std::ranges::any_of(
        graph_.live(), [this](int node) { return NeedsPointDimensions(graph_, node); });
  }

  // `cause` is the instruction that the map has just passed through.
  std::optional<int> Intern(IndexingMap map, int cause) {
    if (const auto known = access_index_.find(map); known != access_index_.end()) {
      return known->second;
    }
    if (kernel_.accesses.size() >= kMaxDistinctAccesses) {
      Fail(Obstacle::Kind::kOverBudget, cause,
           absl::StrFormat("its paths have more than %s distinct indexing maps",
                           FormatCount(kMaxDistinctAccesses)));
      return std::nullopt;
    }
    std::optional<SymbolicTile> tile = SymbolicTile::Derive(map);
    if (!tile) {
      Fail(Obstacle::Kind::kNotTileable, cause, WhyNoTile(map));
      return std::nullopt;
    }
    const int index = static_cast<int>(kernel_.accesses.size());
    access_index_.emplace(map, index);
    kernel_.accesses.push_back({std::move(map), std::move(*tile)});
    return index;
  }

  static std::string WhyNoTile(const IndexingMap& map) {
    if (!map.defined()) return "it has no indexing map";
    if (map.empty()) return "one of its operands is never read";
    return absl::StrFormat("its operand is read at %s, where a tile is not a strided box",
                           Abbreviate(indexing::FormatMap(map), 120));
  }

  int Reach(SymbolicNode node) {
    const auto [entry, added] = node_index_.try_emplace({node.node, node.access, node.region},
                                                        static_cast<int>(kernel_.nodes.size()));
    if (added) {
      kernel_.nodes_of[node.node].push_back(entry->second);
      kernel_.nodes.push_back(std::move(node));
    }
    return entry->second;
  }

  int AddRegion(Region region) {
    kernel_.regions.push_back(region);
    return static_cast<int>(kernel_.regions.size()) - 1;
  }

  // One step down from a node, made once for all the ways that reach it.
  IndexingMap StepTo(int node, size_t operand) const {
    IndexingMap step =
        indexing::OperandMap(kernel_.context.get(), graph_.module(), graph_[node], operand);
    if (!step.defined()) return step;
    if (graph_.opcode(node) == Opcode::kPad) {
      // A mask supplies the padding, so the whole result reads the operand.
      step.dimensions = IndexingMap::Identity(step.context(), graph_[node].shape().dims).dimensions;
    } else if (dot_index_.contains(node)) {
      // The contracted dimensions are tiled too, so they become dimensions.
      const size_t rank = step.dimensions.size();
      step.dimensions.append(std::exchange(step.ranges, {}));
      const auto all = indexing::DimensionVariables(step.context(), step.dimensions.size());
      step.Substitute({}, llvm::ArrayRef(all).drop_front(rank));
    }
    return step;
  }

  std::optional<int> Follow(int access, int node, const IndexingMap& step) {
    IndexingMap consumer = kernel_.accesses[access].map;
    if (const auto dot = dot_index_.find(node); dot != dot_index_.end()) {
      indexing::Exprs results(consumer.results());
      const std::vector<int>& first = kernel_.first_dot_parameter;
      for (int i = first[dot->second]; i < first[dot->second + 1]; ++i) {
        results.push_back(mlir::getAffineDimExpr(i, consumer.context()));
      }
      consumer.SetResults(consumer.context(), results);
    }
    const auto points =
        kernel_.preserves_points ? PointDimensions::kPreserve : PointDimensions::kFold;
    return Intern(indexing::Simplified(indexing::Compose(consumer, step), points), node);
  }

  bool DeriveOwnTile(int node) {
    const IndexingMap map = indexing::Simplified(StepTo(node, 0), PointDimensions::kPreserve);
    std::optional<SymbolicTile> tile = SymbolicTile::Derive(map);
    if (!tile) {
      return Fail(Obstacle::Kind::kNotTileable, node,
                  map.defined() ? "it both splits and merges dimensions"
                                : "it changes the number of elements");
    }
    for (int symbolic : kernel_.nodes_of[node]) {
      kernel_.nodes[symbolic].own_tile = static_cast<int>(kernel_.own_tiles.size());
    }
    kernel_.own_tiles.push_back(std::move(*tile));
    return true;
  }

  int RegionOfOperand(const SymbolicNode& user, size_t operand) {
    if (const auto dot = dot_index_.find(user.node); dot != dot_index_.end()) {
      if (operand > 0) return kernel_.nodes[user.operands.front()].region;
      return AddRegion({.parent = user.region, .dot = dot->second});
    }
    if (graph_.opcode(user.node) != Opcode::kConcatenate) return user.region;
    const auto elements = [this](int node) {
      return static_cast<double>(graph_[node].shape().element_count());
    };
    const double share = elements(graph_.operands(user.node)[operand]) / elements(user.node);
    return AddRegion({.parent = user.region, .share = share});
  }

  bool ReachOperandsOf(int node) {
    const Opcode opcode = graph_.opcode(node);
    if ((opcode == Opcode::kReshape || opcode == Opcode::kBitcast) && !DeriveOwnTile(node)) {
      return false;
    }
    for (size_t i = 0; i < graph_.operands(node).size(); ++i) {
      if (!ReachOperand(node, i)) return false;
    }
    return true;
  }

  bool ReachOperand(int node, size_t operand) {
    const bool same_index = indexing::ReadsSameIndex(graph_.module(), graph_[node], operand);
    std::optional<IndexingMap> step;
    for (int user : kernel_.nodes_of[node]) {
      std::optional<int> access = kernel_.nodes[user].access;
      // Only the root's own map is not yet simplified.
      if (!same_index || user == 0) {
        if (!step) step = StepTo(node, operand);
        access = Follow(*access, node, *step);
        if (!access) return false;
      }
      if (kernel_.nodes.size() >= kMaxSymbolicNodes) {
        return Fail(Obstacle::Kind::kOverBudget, node,
                    absl::StrFormat("its paths lead to more than %s tiles",
                                    FormatCount(kMaxSymbolicNodes)));
      }
      const int reached = Reach({.node = graph_.operands(node)[operand],
                                 .access = *access,
                                 .region = RegionOfOperand(kernel_.nodes[user], operand),
                                 .user = user});
      kernel_.nodes[user].operands.push_back(reached);
      const Opcode opcode = graph_.opcode(node);
      const bool is_dynamic = opcode == Opcode::kDynamicSlice || opcode == Opcode::kGather ||
                              opcode == Opcode::kDynamicUpdateSlice;
      if (is_dynamic && operand > 0) {
        kernel_.runtime_sources.emplace(graph_[node].operand(operand), reached);
      }
    }
    return true;
  }

  SymbolicKernel& kernel_;
  const KernelGraph& graph_;
  absl::flat_hash_map<int, int> dot_index_;
  absl::flat_hash_map<IndexingMap, int> access_index_;
  absl::flat_hash_map<std::tuple<int, int, int>, int> node_index_;
};

}  // namespace

SymbolicKernel::SymbolicKernel(const KernelGraph& kernel) : graph(kernel) {
  Propagation(*this).Run();
}

Dims SymbolicKernel::ParametersOf(const Tiling& tiling) const {
  Dims parameters = tiling.outputs[real_output];
  for (const Dims& sizes : tiling.contracted) {
    parameters.insert(parameters.end(), sizes.begin(), sizes.end());
  }
  return parameters;
}

std::span<const int64_t> SymbolicKernel::OfRoot(const Dims& parameters) const {
  return std::span(parameters).first(first_dot_parameter.front());
}

std::span<const int64_t> SymbolicKernel::OfDot(const Dims& parameters, int dot) const {
  const int first = first_dot_parameter[dot];
  return std::span(parameters).subspan(first, first_dot_parameter[dot + 1] - first);
}

}  // namespace hlod::tiling
