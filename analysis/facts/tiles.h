// What is known about the tiles of a module's Triton fusions, and about operand indexing.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/diagnostics/diagnostic.h"
#include "analysis/facts/module_facts.h"
#include "analysis/latency/tile_search.h"
#include "analysis/tiling/check.h"

namespace hlod {

// The tile rules for every Triton fusion, with quick fixes. Empty when the target is not a GPU.
const Diagnostics& TileDiagnosticsOf(const ModuleFacts& facts);

// All that follow look at one fusion only and are never cancelled, so a hover may call them.

// Null unless `id` is a Triton fusion and the target is a GPU.
std::shared_ptr<const tiling::TileReport> TileReportOf(const ModuleFacts& facts, InstructionId id);

// The time of a Triton fusion with its tile as written, comparable with the ranking's.
std::optional<double> TiledTimeOf(const ModuleFacts& facts, InstructionId id);

struct FusionTiles {
  Dims sizes;       // The tile of the root that shapes the code.
  Dims contracted;  // The k of each dot.
  int64_t num_warps = 0;
  int64_t num_stages = 0;
  // Absent when the tile cannot be propagated.
  std::optional<int64_t> blocks;
  std::optional<int64_t> shared_bytes;  // An estimate.
  std::optional<double> padding_waste;  // The share of the largest tile's lanes that are masked.
  std::vector<Rule> broken;             // The rules that make it invalid; none when it fits.
  bool complete = true;                 // False when some rules were left unchecked.
};
// Absent unless `id` is a Triton fusion that has a tile.
std::optional<FusionTiles> FusionTilesOf(const ModuleFacts& facts, InstructionId id);

struct InstructionTile {
  Dims sizes;
  Dims padded_sizes;
  Dims strides;
  // Where the tile starts in block `b`, such as "(b) -> ((b / 4) * 4, 0)".
  std::string offsets;
  int64_t trips = 1;  // Above 1 in a dot's loop, where `b` is block id * trips + trip.
};
// For an instruction inside a Triton fusion: one for each distinct way that a block reads it.
std::vector<InstructionTile> InstructionTilesOf(const ModuleFacts& facts, InstructionId id);

struct OperandIndexing {
  std::string map;     // "(d0, d1)[s0] -> (d0, s0)"
  std::string domain;  // "d0 in [0, 9], d1 in [0, 99], s0 in [0, 99]"
  bool identity = false;
};
// Which elements of operand `operand` one element of the result of `user` reads. A fusion has one
// for each distinct path. Empty where there is no rule, as for `sort`.
std::vector<OperandIndexing> OperandIndexingOf(const ModuleFacts& facts, InstructionId user,
                                               size_t operand);

// The valid configurations of a Triton fusion, the fastest first. This one may be cancelled.
std::shared_ptr<const latency::TileRanking> TileRankingOf(const ModuleFacts& facts,
                                                          InstructionId id);

}  // namespace hlod
