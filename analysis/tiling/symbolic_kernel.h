// Propagates a tile of unknown size from a kernel's root to its inputs. The result then answers for
// any concrete tile.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "analysis/indexing/indexing_map.h"
#include "analysis/tiling/kernel_graph.h"
#include "analysis/tiling/symbolic_tile.h"
#include "analysis/tiling/tile_config.h"

namespace hlod::tiling {

// The budget for one kernel. Paths can multiply, so these are not bounded by its size.
inline constexpr size_t kMaxSymbolicNodes = 50'000;
inline constexpr size_t kMaxDistinctAccesses = 4096;
// A constraint grows with the cube of the number of dimensions that a reshape splits one into.
inline constexpr int kMaxTiledRank = 12;

// One way of reaching elements from the tile parameters. Many nodes share one.
struct Access {
  indexing::IndexingMap map;
  SymbolicTile tile;
};

// An instruction, reached by one access.
struct SymbolicNode {
  int node = 0;  // Of the graph.
  int access = 0;
  int region = 0;
  int user = -1;  // The symbolic node that first reached it.
  absl::InlinedVector<int, 4> operands;
  std::optional<int> own_tile;  // Of a reshape or bitcast taken alone.
};

// Code that a block runs in a loop, or only sometimes. Region 0 is the kernel's top level.
struct Region {
  int parent = -1;
  int dot = -1;      // The index of the dot whose loop it is; none for a concatenate's operand.
  double share = 1;  // Of the blocks that run its parent.
};

// Why a tile cannot be propagated.
struct Obstacle {
  enum class Kind : uint8_t { kUnknownInstruction, kIndependentRoots, kNotTileable, kOverBudget };

  Kind kind = Kind::kNotTileable;
  int node = -1;  // Of the graph.
  std::string reason;
};

// Owns an MLIR context, so it belongs to one job on one thread.
struct SymbolicKernel {
  // `kernel` must outlive this.
  explicit SymbolicKernel(const KernelGraph& kernel);

  const Shape& root_shape() const { return graph[graph.roots()[real_output]].shape(); }
  const Shape& ShapeOf(int symbolic) const { return graph[nodes[symbolic].node].shape(); }
  Opcode OpcodeOf(int symbolic) const { return graph.opcode(nodes[symbolic].node); }
  const SymbolicTile& TileOf(int symbolic) const { return accesses[nodes[symbolic].access].tile; }

  // The parameters are the real root's sizes, and then each dot's contracted sizes.
  Dims ParametersOf(const Tiling& tiling) const;
  std::span<const int64_t> OfRoot(const Dims& parameters) const;
  std::span<const int64_t> OfDot(const Dims& parameters, int dot) const;

  const KernelGraph& graph;
  std::unique_ptr<mlir::MLIRContext> context = indexing::MakeContext();
  // With an obstacle, only the fields up to `preserves_points` mean anything.
  std::optional<Obstacle> obstacle;
  int real_output = 0;  // The output that nothing in the kernel uses.
  Dims parameter_extents;
  std::vector<int> first_dot_parameter;  // For each dot, then the count of parameters.
  bool preserves_points = false;

  std::vector<Access> accesses;
  std::vector<SymbolicTile> own_tiles;
  std::vector<Region> regions;
  std::vector<SymbolicNode> nodes;                          // The first is the real root's.
  std::vector<int> order;                                   // Of `nodes`: operands before users.
  std::vector<std::vector<int>> nodes_of;                   // For each node of the graph.
  absl::flat_hash_map<InstructionId, int> runtime_sources;  // Their symbolic nodes.
};

}  // namespace hlod::tiling
