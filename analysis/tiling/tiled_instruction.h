// An instruction with a concrete tile.

#pragma once

#include <memory>
#include <span>
#include <string>

#include <absl/status/statusor.h>

#include "analysis/indexing/indexing_map.h"
#include "analysis/ir/instruction.h"
#include "analysis/tiling/tiled_kernel.h"

namespace hlod::tiling {

// Other tiled instructions are named by their index in the list that holds them all.
class TiledInstruction {
 public:
  // From the block id to the tile's first element.
  struct Offsets {
    indexing::IndexingMap map;
    std::vector<int> runtime_variables;  // What supplies each of the map's.
  };

  // Fails unless sizes, strides and offsets fit the shape and the runtime variables fit the map.
  // `offsets` may be null: they are costly, and few questions need them.
  static absl::StatusOr<TiledInstruction> Create(const Instruction& instruction, TiledNode tile,
                                                 int region,
                                                 std::shared_ptr<const Offsets> offsets);

  const Instruction& instruction() const { return *instruction_; }
  const TiledNode& tile() const { return tile_; }
  // Of `SymbolicKernel::regions`: a dot's loop or a concatenate's branch, or 0.
  int region() const { return region_; }
  // A failed precondition when they were not computed.
  absl::StatusOr<const Offsets*> offsets() const;

  std::string ToString(std::span<const TiledInstruction> all) const;

  // Equal instructions compute the same values in every block. Leaves must then have the same
  // offsets, and all others the very same operands.
  friend bool operator==(const TiledInstruction& left, const TiledInstruction& right);
  // Leaves out the offsets, so that it also groups the leaves whose offsets must be compared.
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const TiledInstruction& tiled) {
    const TiledNode& tile = tiled.tile_;
    return Hash::combine(std::move(hash), tile.node, tiled.region_, tile.sizes, tile.strides,
                         tile.operands);
  }

 private:
  TiledInstruction(const Instruction& instruction, TiledNode tile, int region,
                   std::shared_ptr<const Offsets> offsets);

  const Instruction* instruction_;
  TiledNode tile_;
  int region_;
  std::shared_ptr<const Offsets> offsets_;
};

}  // namespace hlod::tiling
