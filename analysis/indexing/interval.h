// Closed integer intervals, and the divisions that index arithmetic uses.

#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>

namespace hlod::indexing {

// All three take a positive divisor and any dividend.
inline int64_t FloorDiv(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}
inline int64_t CeilDiv(int64_t dividend, int64_t divisor) {
  return dividend / divisor + (dividend % divisor > 0 ? 1 : 0);
}
inline int64_t FloorMod(int64_t dividend, int64_t divisor) {
  return dividend % divisor + (dividend % divisor < 0 ? divisor : 0);
}

struct Interval {
  // The indices of a dimension.
  static Interval OfExtent(int64_t extent) { return {0, extent - 1}; }

  bool empty() const { return lower > upper; }
  bool is_point() const { return lower == upper; }
  int64_t size() const { return upper - lower + 1; }
  bool Contains(int64_t value) const { return lower <= value && value <= upper; }
  bool Contains(Interval other) const { return lower <= other.lower && other.upper <= upper; }
  Interval Intersect(Interval other) const {
    return {std::max(lower, other.lower), std::min(upper, other.upper)};
  }
  friend auto operator<=>(const Interval&, const Interval&) = default;

  int64_t lower = 0;
  int64_t upper = 0;
};

}  // namespace hlod::indexing
