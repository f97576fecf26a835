// Places in a document, and the two ways in which clients count columns.

#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hlod::protocol {

enum class Encoding : uint8_t { kUtf16, kUtf8 };

// Both count from 0. `character` is in code units of the session's encoding.
struct Position {
  uint32_t line = 0;
  uint32_t character = 0;
  friend auto operator<=>(const Position&, const Position&) = default;
};

struct Range {
  Position start;
  Position end;
  friend auto operator<=>(const Range&, const Range&) = default;
};

struct Location {
  std::string uri;
  Range range;
  friend bool operator==(const Location&, const Location&) = default;
};

// The length of UTF-8 `text` in code units. The column of a byte is the length of what precedes it.
uint32_t CountUnits(std::string_view text, Encoding encoding);

// The byte of `line` at `column`. A column inside a character gives that character's first byte,
// and one past the end gives the end, as LSP asks.
size_t ByteAtColumn(std::string_view line, uint32_t column, Encoding encoding);

}  // namespace hlod::protocol
