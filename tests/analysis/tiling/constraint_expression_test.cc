#include "analysis/tiling/constraint_expression.h"

#include <doctest/doctest.h>

namespace hlod::tiling {
namespace {

ConstraintExpression SizeIn(int parameter, int64_t lower, int64_t upper) {
  return ConstraintExpression::Of({parameter}, {lower, upper});
}

TEST_CASE("AND multiplies alternatives out, and drops those that contradict") {
  const auto both = (SizeIn(0, 1, 4) || SizeIn(0, 8, 8)) && (SizeIn(0, 4, 6) || SizeIn(1, 2, 2));
  CHECK(both.ToString() == "t0 = 4, or t0 in [1, 4] and t1 = 2, or t0 = 8 and t1 = 2");
  CHECK(both.HoldsFor(std::vector<int64_t>{8, 2}));
  CHECK_FALSE(both.HoldsFor(std::vector<int64_t>{8, 1}));
  CHECK((SizeIn(0, 1, 1) && SizeIn(0, 2, 2)).is_unsatisfiable());
}

TEST_CASE("OR drops alternatives that allow nothing new") {
  CHECK((SizeIn(0, 1, 1) || SizeIn(0, 1, 1)).ToString() == "t0 = 1");
  CHECK(((SizeIn(0, 1, 1) && SizeIn(1, 2, 2)) || SizeIn(0, 1, 1)).ToString() == "t0 = 1");
  CHECK((SizeIn(0, 1, 1) || ConstraintExpression::Always()).is_always());
}

}  // namespace
}  // namespace hlod::tiling
