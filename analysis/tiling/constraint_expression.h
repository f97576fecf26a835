// Conditions on tile parameters, as an OR of ANDs.

#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "analysis/indexing/interval.h"

namespace hlod::tiling {

// What a condition bounds. With u = cdiv(parameter, divisor), one of u, `modulus mod u` and
// `u mod modulus`.
struct TileQuantity {
  enum class Form : uint8_t { kSize, kModulusModSize, kSizeModModulus };

  int64_t Evaluate(std::span<const int64_t> parameters) const;
  friend auto operator<=>(const TileQuantity&, const TileQuantity&) = default;

  int parameter = 0;
  Form form = Form::kSize;
  int64_t divisor = 1;
  int64_t modulus = 1;
};

struct TileCondition {
  TileQuantity quantity;
  indexing::Interval bounds;

  friend auto operator<=>(const TileCondition&, const TileCondition&) = default;
};

class ConstraintExpression {
 public:
  static ConstraintExpression Always();
  static ConstraintExpression Never() { return {}; }
  static ConstraintExpression Of(TileQuantity quantity, indexing::Interval bounds);

  bool is_always() const { return alternatives_.size() == 1 && alternatives_.front().empty(); }
  bool is_unsatisfiable() const { return alternatives_.empty(); }
  // The number of conditions.
  int64_t size() const;
  // The parameters are positive.
  bool HoldsFor(std::span<const int64_t> parameters) const;
  // "t0 = 1, or t1 = 8".
  std::string ToString() const;

  friend ConstraintExpression operator&&(const ConstraintExpression& left,
                                         const ConstraintExpression& right);
  friend ConstraintExpression operator||(ConstraintExpression left,
                                         const ConstraintExpression& right);

 private:
  // Sorted, with at most one condition on each quantity.
  using Conjunction = std::vector<TileCondition>;

  // Keeps only alternatives that allow something which no other does.
  void AddAlternative(Conjunction conjunction);

  std::vector<Conjunction> alternatives_;
};

}  // namespace hlod::tiling
