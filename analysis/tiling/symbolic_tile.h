// The tile of one instruction, as a function of the kernel's tile parameters.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/ir/shape.h"
#include "analysis/tiling/constraint_expression.h"

namespace hlod::indexing {
struct IndexingMap;
}

namespace hlod::tiling {

// One term of an index expression: how many values it takes within a tile, and how far apart.
struct TileTerm {
  int64_t Size(std::span<const int64_t> parameters) const;

  int parameter = -1;  // None for a range variable, which always takes `extent` values.
  int64_t extent = 1;  // Of the variable.
  int64_t divisor = 1;
  int64_t modulus = 0;  // 0 for none.
  int64_t stride = 1;
};

struct TileDimension {
  int64_t Size(std::span<const int64_t> parameters) const;
  int64_t Stride(std::span<const int64_t> parameters) const;

  absl::InlinedVector<TileTerm, 2> terms;  // By falling stride; none where the index is constant.
  int64_t offset = 0;                      // Of the first tile, apart from runtime variables.
  bool has_runtime_offset = false;
  // The tile's constraint is the AND of these. Multiplying it out would take exponential space.
  ConstraintExpression constraint = ConstraintExpression::Always();
};

struct SymbolicTile {
  // From a simplified map whose dimensions are the parameters. Nothing when a box of those does not
  // map onto a strided box.
  static std::optional<SymbolicTile> Derive(const indexing::IndexingMap& map);

  Dims Sizes(std::span<const int64_t> parameters) const;
  Dims Strides(std::span<const int64_t> parameters) const;
  // The first dimension whose constraint does not hold.
  std::optional<int> BrokenDimension(std::span<const int64_t> parameters) const;

  std::vector<TileDimension> dimensions;
};

}  // namespace hlod::tiling
