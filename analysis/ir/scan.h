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
constexpr bool IsWordPart(char c) {
  return IsWordStart(c) || IsDigit(c) || c == '.' || c == '-';
}

inline std::string_view Between(const char* begin, const char* end) {
  return {begin, static_cast<size_t>(end - begin)};
}
inline const char* EndOf(std::string_view piece) {
  return piece.data() + piece.size();
}

using ByteBlock = unsigned char __attribute__((vector_size(16)));

// The first position in [at, end) that matches, or `end`. The two tests must agree.
template <typename TestBlock, typename TestByte>
[[gnu::always_inline]] inline const char* FindFirst(const char* at, const char* end,
                                                    TestBlock test_block, TestByte test_byte) {
  static_assert(std::endian::native == std::endian::little);
  for (; end - at >= 16; at += 16) {
    ByteBlock block;
    std::memcpy(&block, at, sizeof(block));
    const auto hits = std::bit_cast<std::array<uint64_t, 2>>(test_block(block));
    if (hits[0] != 0) return at + std::countr_zero(hits[0]) / 8;
    if (hits[1] != 0) return at + 8 + std::countr_zero(hits[1]) / 8;
  }
  while (at < end && !test_byte(*at)) ++at;
  return at;
}

template <char... kWanted>
const char* FindAny(const char* at, const char* end) {
  return FindFirst(
      at, end, [](ByteBlock block) { return ((block == kWanted) | ...); },
      [](char c) { return ((c == kWanted) || ...); });
}

inline const char* SkipWord(const char* at, const char* end) {
  const auto outside_word = [](ByteBlock block) {
    const auto not_letter = (block | 32) - 'a' >= 26;
    const auto not_digit = block - '0' >= 10;
    return not_letter & not_digit & (block != '_') & (block != '.') & (block != '-');
  };
  return FindFirst(at, end, outside_word, [](char c) { return !IsWordPart(c); });
}

inline const char* SkipBlanks(const char* at, const char* end) {
  while (at < end && IsBlank(*at)) ++at;
  return at;
}

inline const char* EndOfLine(const char* at, const char* end) {
  return FindAny<'\n', '\r'>(at, end);
}

// `at` is on a line break: LF, CRLF or a lone CR.
inline const char* SkipLineBreak(const char* at, const char* end) {
  return at + (at[0] == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1);
}

// Calls `visit` with the position after each line break.
template <typename Visit>
void ForEachLineStart(std::string_view text, Visit visit) {
  const char* end = EndOf(text);
  for (const char* at = EndOfLine(text.data(), end); at < end; at = EndOfLine(at, end)) {
    at = SkipLineBreak(at, end);
    visit(at);
  }
}

}  // namespace hlod
