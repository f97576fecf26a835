// Composes indexing maps along every path through a fusion.

#include <algorithm>
#include <optional>

#include "analysis/indexing/operand_map.h"
#include "analysis/indexing/simplify.h"
#include "analysis/ir/kernel_view.h"

namespace hlod::indexing {
namespace {

using MapList = std::vector<IndexingMap>;

// Inner fusions share one budget with the fusion that holds them.
class PathComposer {
 public:
  PathComposer(mlir::MLIRContext* context, const Module& module)
      : context_(context), module_(module) {}

  std::optional<MapList> MapsOf(const Instruction& instruction, size_t operand) {
    if (instruction.Is(Opcode::kFusion)) return ThroughFusion(instruction, operand);
    IndexingMap map = OperandMap(context_, module_, instruction, operand);
    if (!map.defined()) return std::nullopt;
    return MapList{std::move(map)};
  }

 private:
  std::optional<MapList> ThroughFusion(const Instruction& fusion, size_t operand) {
    const KernelView kernel = KernelView::Of(module_, fusion.id());
    if (static_cast<int>(operand) >= kernel.input_count()) return std::nullopt;
    std::vector<bool> reads_operand(kernel.size());
    reads_operand[operand] = true;
    for (int node = kernel.input_count(); node < kernel.size(); ++node) {
      for (int input : kernel.operands(node)) {
        if (reads_operand[input]) reads_operand[node] = true;
      }
    }

    std::vector<MapList> maps(kernel.size());
    for (int root : kernel.roots()) {
      const std::vector<ShapeLeaf> leaves = Leaves(kernel[root].shape());
      if (leaves.empty()) continue;
      Insert(IndexingMap::Identity(context_, leaves.front().shape->dims), maps[root]);
    }
    for (int node = kernel.size() - 1; node >= kernel.input_count(); --node) {
      const MapList reaching = std::move(maps[node]);
      for (size_t i = 0; !reaching.empty() && i < kernel.operands(node).size(); ++i) {
        const int input = kernel.operands(node)[i];
        if (reads_operand[input] && !Extend(reaching, kernel[node], i, maps[input])) {
          return std::nullopt;
        }
      }
    }
    return std::move(maps[operand]);
  }

  bool Extend(const MapList& reaching, const Instruction& user, size_t operand, MapList& extended) {
    const std::optional<MapList> steps = MapsOf(user, operand);
    if (!steps) return false;
    for (const IndexingMap& step : *steps) {
      for (const IndexingMap& path : reaching) {
        if (++composed_ > kMaxPathMaps) return false;
        IndexingMap map = Simplified(Compose(path, step));
        if (!map.defined()) return false;
        if (!map.empty()) Insert(std::move(map), extended);
      }
    }
    return true;
  }

  static void Insert(IndexingMap map, MapList& list) {
    if (std::ranges::find(list, map) == list.end()) list.push_back(std::move(map));
  }

  mlir::MLIRContext* context_;
  const Module& module_;
  size_t composed_ = 0;
};

}  // namespace

std::vector<IndexingMap> OperandMaps(mlir::MLIRContext* context, const Module& module,
                                     const Instruction& instruction, size_t operand) {
  MapList maps = PathComposer(context, module).MapsOf(instruction, operand).value_or(MapList());
  for (IndexingMap& map : maps) map = Simplified(std::move(map));
  return maps;
}

}  // namespace hlod::indexing
