// Character classes, and searches that look at 16 bytes at a time.

#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace hlod {

constexpr bool IsDigit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool IsBlank(char c) {
  return c == ' ' || c == '\t';
}
constexpr bool IsLineBreak(char c) {
  return c == '\n' || c == '\r';
}
constexpr bool IsWordStart(char c) {
  return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_';
}

inline bool IsWordPart(char c) {
  static constexpr auto kTable = [] {
    std::array<bool, 256> table{};
    for (char ascii = 0; ascii < 127; ++ascii) {
      table[ascii] = IsWordStart(ascii) || IsDigit(ascii) || ascii == '.' || ascii == '-';
    }
    return table;
  }();
  return kTable[static_cast<unsigned char>(c)];
}

inline std::string_view Between(const char* begin, const char* end) {
  return {begin, static_cast<size_t>(end - begin)};
}
inline const char* EndOf(std::string_view piece) {
  return piece.data() + piece.size();
}

inline const char* SkipWord(const char* at, const char* end) {
  while (at < end && IsWordPart(*at)) ++at;
  return at;
}

inline const char* SkipBlanks(const char* at, const char* end) {
  while (at < end && IsBlank(*at)) ++at;
  return at;
}

// The first of the characters in [at, end), or `end`.
template <char... kWanted>
const char* FindAny(const char* at, const char* end) {
  static_assert(std::endian::native == std::endian::little);
  using Block = char __attribute__((vector_size(16)));
  for (; end - at >= 16; at += 16) {
    Block block;
    std::memcpy(&block, at, sizeof(block));
    const auto hits = std::bit_cast<std::array<uint64_t, 2>>(((block == kWanted) | ...));
    if (hits[0] != 0) return at + std::countr_zero(hits[0]) / 8;
    if (hits[1] != 0) return at + 8 + std::countr_zero(hits[1]) / 8;
  }
  while (at < end && ((*at != kWanted) && ...)) ++at;
  return at;
}

inline const char* EndOfLine(const char* at, const char* end) {
  return FindAny<'\n', '\r'>(at, end);
}

// Calls `visit` with the position after each line break: LF, CRLF or a lone CR.
template <typename Visit>
void ForEachLineStart(std::string_view text, Visit visit) {
  const char* end = EndOf(text);
  for (const char* at = EndOfLine(text.data(), end); at < end; at = EndOfLine(at, end)) {
    at += at[0] == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1;
    visit(at);
  }
}

}  // namespace hlod
