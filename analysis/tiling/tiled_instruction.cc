#include "analysis/tiling/tiled_instruction.h"

#include <absl/strings/str_format.h>

#include "analysis/diagnostics/format.h"

namespace hlod::tiling {
namespace {

absl::Status CountMismatch(std::string_view what, size_t expected, size_t found) {
  return absl::InvalidArgumentError(
      absl::StrFormat("expected %d %s but found %d", expected, what, found));
}

}  // namespace

TiledInstruction::TiledInstruction(const Instruction& instruction, TiledNode tile, int region,
                                   std::shared_ptr<const Offsets> offsets)
    : instruction_(&instruction),
      tile_(std::move(tile)),
      region_(region),
      offsets_(std::move(offsets)) {}

absl::StatusOr<TiledInstruction> TiledInstruction::Create(const Instruction& instruction,
                                                          TiledNode tile, int region,
                                                          std::shared_ptr<const Offsets> offsets) {
  const size_t rank = instruction.shape().dims.size();
  if (tile.sizes.size() != rank) return CountMismatch("tile sizes", rank, tile.sizes.size());
  if (tile.strides.size() != rank) return CountMismatch("tile strides", rank, tile.strides.size());
  if (offsets) {
    const indexing::IndexingMap& map = offsets->map;
    if (!map.defined()) return absl::InvalidArgumentError("the offset map is undefined");
    if (map.dimensions.size() != 1) return CountMismatch("block id", 1, map.dimensions.size());
    if (map.results().size() != rank) return CountMismatch("offsets", rank, map.results().size());
    const size_t supplied = offsets->runtime_variables.size();
    if (supplied != map.runtimes.size()) {
      return CountMismatch("runtime variables", map.runtimes.size(), supplied);
    }
  }
  return TiledInstruction(instruction, std::move(tile), region, std::move(offsets));
}

absl::StatusOr<const TiledInstruction::Offsets*> TiledInstruction::offsets() const {
  if (!offsets_) return absl::FailedPreconditionError("the offset map was not computed");
  return offsets_.get();
}

std::string TiledInstruction::ToString(std::span<const TiledInstruction> all) const {
  std::string text =
      absl::StrFormat("hlo: %%%s\ntile_sizes: %s\ntile_strides: %s\ntile_offsets_indexing: %s\n",
                      instruction_->name(), FormatList(tile_.sizes), FormatList(tile_.strides),
                      offsets_ ? indexing::FormatMap(offsets_->map, "b") : "not computed");
  const auto list = [&](std::string_view title, std::span<const int> indices) {
    if (indices.empty()) return;
    text += title;
    for (int index : indices) text += absl::StrFormat(" %%%s", all[index].instruction().name());
    text += "\n";
  };
  list("operands:", tile_.operands);
  if (offsets_) list("runtime variables:", offsets_->runtime_variables);
  return text;
}

bool operator==(const TiledInstruction& left, const TiledInstruction& right) {
  const TiledNode& first = left.tile_;
  const TiledNode& second = right.tile_;
  if (first.node != second.node || left.region_ != right.region_ || first.sizes != second.sizes ||
      first.strides != second.strides || first.operands != second.operands) {
    return false;
  }
  if (!first.operands.empty()) return true;
  if (!left.offsets_ || !right.offsets_) return left.offsets_ == right.offsets_;
  return left.offsets_->map.affine == right.offsets_->map.affine &&
         left.offsets_->runtime_variables == right.offsets_->runtime_variables;
}

}  // namespace hlod::tiling
