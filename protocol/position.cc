#include "protocol/position.h"

#include <algorithm>

namespace hlod::protocol {
namespace {

bool ContinuesCharacter(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

// A character's first byte counts for all of it. Four bytes of UTF-8 are a surrogate pair.
uint32_t Utf16UnitsOf(char byte) {
  const bool starts_pair = static_cast<unsigned char>(byte) >= 0xF0;
  return (ContinuesCharacter(byte) ? 0 : 1) + (starts_pair ? 1 : 0);
}

}  // namespace

uint32_t CountUnits(std::string_view text, Encoding encoding) {
  if (encoding == Encoding::kUtf8) return text.size();
  uint32_t units = 0;
  for (char byte : text) units += Utf16UnitsOf(byte);
  return units;
}

size_t ByteAtColumn(std::string_view line, uint32_t column, Encoding encoding) {
  if (encoding == Encoding::kUtf8) {
    size_t byte = std::min<size_t>(column, line.size());
    while (byte > 0 && byte < line.size() && ContinuesCharacter(line[byte])) --byte;
    return byte;
  }
  uint32_t units = 0;
  for (size_t byte = 0; byte < line.size(); ++byte) {
    units += Utf16UnitsOf(line[byte]);
    if (units > column) return byte;
  }
  return line.size();
}

}  // namespace hlod::protocol
