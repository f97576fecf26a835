#include "analysis/emitter/transpose.h"

#include <algorithm>

namespace hlod::emitter {
namespace {

constexpr int64_t kBanks = 32;
constexpr int kBankBits = 32;

// Fills the tile if several elements can share a bank and would fill enough of the tile.
bool TryPacked(TiledTranspose& tiled) {
  if (tiled.element_bits >= kBankBits || !tiled.permutation.moves_minor()) return false;
  const Dims& sizes = tiled.permutation.input_sizes;
  const Dims& sources = tiled.permutation.sources;
  const int64_t rank = std::ssize(sizes);
  const int64_t vector = kBankBits / tiled.element_bits;
  const int64_t side = kBanks * vector;

  // A second-minor dimension that stays in place widens the rows of a narrow tile.
  const bool second_stays = sources[rank - 2] == rank - 2;
  const int64_t read = std::min(sizes.back(), side);
  const int64_t stacked = second_stays ? std::min(sizes[rank - 2], side / read) : 1;
  const int64_t written = sizes[sources.back()];
  const int64_t rows = std::min(written, side);
  const int64_t columns = read * stacked;
  if (std::min(rows, columns) < 10 * vector) return false;
  if (rows % vector != 0 || columns % vector != 0 || written % rows % vector != 0) return false;

  tiled.tile.back() = read;
  if (second_stays) tiled.tile[rank - 2] = stacked;
  tiled.tile[sources.back()] = rows;
  tiled.packed = true;
  tiled.shared_bytes = side * kBanks * kBankBits / 8;
  return true;
}

bool TrySquare(TiledTranspose& tiled) {
  const Dims& sizes = tiled.permutation.input_sizes;
  const Dims& sources = tiled.permutation.sources;
  const bool minor_moves = tiled.permutation.moves_minor();
  const size_t read = sizes.size() - (minor_moves ? 1 : 2);
  const int64_t written = sources[read];
  const int64_t shorter = std::min(sizes[read], sizes[written]);
  const int64_t carried = minor_moves ? 1 : sizes.back();
  if (minor_moves) {
    const bool large = shorter >= 16 || (shorter >= 8 && sizes[read] * sizes[written] >= 8192);
    if (!large || tiled.element_bits == 4) return false;
  } else if (carried > 64 / tiled.element_bits ||
             carried * tiled.element_bits * std::min<int64_t>(shorter, 128) < 128) {
    return false;
  }
  tiled.tile.back() = carried;
  tiled.tile[read] = kBanks;
  tiled.tile[written] = kBanks;
  tiled.shared_bytes = kBanks * (kBanks + 1) * tiled.element_bits * carried / 8;
  return true;
}

}  // namespace

std::optional<TiledTranspose> TiledTransposeOf(const Instruction& transpose, const Shape& operand) {
  if (!transpose.Is(Opcode::kTranspose)) return std::nullopt;
  TiledTranspose tiled;
  tiled.permutation = alias::PhysicalPermutationOf(transpose, operand);
  if (!tiled.permutation.moves_data()) return std::nullopt;
  tiled.element_bits = BitWidth(operand.type);
  tiled.tile.assign(tiled.permutation.sources.size(), 1);
  if (TryPacked(tiled) || TrySquare(tiled)) return tiled;
  return std::nullopt;
}

bool Equivalent(const TiledTranspose& left, const TiledTranspose& right) {
  return left.element_bits == right.element_bits &&
         left.permutation.input_sizes == right.permutation.input_sizes &&
         left.permutation.sources == right.permutation.sources;
}

}  // namespace hlod::emitter
