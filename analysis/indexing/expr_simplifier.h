// Simplifies affine expressions using the ranges of their variables, which MLIR does not know.

#pragma once

#include <optional>

#include "analysis/indexing/indexing_map.h"
#include "analysis/indexing/linear_sum.h"

namespace hlod::indexing {

// What becomes of a dimension that has one possible value. A tile may be larger than such a
// dimension, and that size is lost with the variable.
enum class PointDimensions : uint8_t { kFold, kPreserve };

class ExprSimplifier {
 public:
  // Reads the bounds of `map`'s variables, none of which may be empty.
  ExprSimplifier(const IndexingMap& map, PointDimensions points) : map_(map), points_(points) {}

  LinearSum Simplify(mlir::AffineExpr expr) const;
  // Holds every value of the sum, by interval arithmetic.
  Interval RangeOf(const LinearSum& sum) const;

 private:
  // A sum as `factor * high + low`, where `low` stays in [0, factor).
  struct Digits {
    int64_t factor = 1;
    LinearSum high;
    LinearSum low;
  };

  Interval RangeOfAtom(mlir::AffineExpr atom) const;
  LinearSum Quotient(const LinearSum& dividend, int64_t divisor) const;
  LinearSum Remainder(const LinearSum& dividend, int64_t divisor) const;
  std::optional<int64_t> ConstantQuotient(const LinearSum& dividend, int64_t divisor) const;
  std::optional<Digits> SplitDigits(const LinearSum& sum, int64_t divisor) const;
  bool RejoinOneDivision(LinearSum& sum) const;

  const IndexingMap& map_;
  PointDimensions points_;
};

}  // namespace hlod::indexing
