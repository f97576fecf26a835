// Byte ranges of a document.

#pragma once

#include <compare>
#include <cstdint>

namespace hlod {

// The bytes [begin, end) of one version of a document.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - begin; }
  // Includes `end`, since a cursor just after a token is still on it.
  bool Touches(uint32_t offset) const { return begin <= offset && offset <= end; }
  friend auto operator<=>(const Span&, const Span&) = default;
};

}  // namespace hlod
