// Which transposes XLA:GPU stages through shared memory, and in what tiles.

#pragma once

#include <optional>

#include "analysis/alias/bitcasts.h"

namespace hlod::emitter {

struct TiledTranspose {
  alias::PhysicalPermutation permutation;
  Dims tile;            // Parallel to `permutation.input_sizes`.
  bool packed = false;  // Several narrow elements share a bank.
  int element_bits = 0;
  int64_t shared_bytes = 0;
};

// Nothing for other opcodes, and for a transpose that is too thin to gain from tiles.
std::optional<TiledTranspose> TiledTransposeOf(const Instruction& transpose, const Shape& operand);

// Whether one kernel can emit both.
bool Equivalent(const TiledTranspose& left, const TiledTranspose& right);

}  // namespace hlod::emitter
