#include "protocol/position.h"

#include <doctest/doctest.h>

namespace hlod::protocol {
namespace {

constexpr std::string_view kMixedLine = "aé€😀z";  // 1, 2, 3, 4 and 1 bytes.

TEST_CASE("columns count code units") {
  CHECK(CountUnits(kMixedLine, Encoding::kUtf8) == 11);
  CHECK(CountUnits(kMixedLine, Encoding::kUtf16) == 6);
  for (const Encoding encoding : {Encoding::kUtf8, Encoding::kUtf16}) {
    for (const size_t byte : {0, 1, 3, 6, 10, 11}) {
      const uint32_t column = CountUnits(kMixedLine.substr(0, byte), encoding);
      CHECK(ByteAtColumn(kMixedLine, column, encoding) == byte);
    }
  }
}

TEST_CASE("a column never splits a character or leaves the line") {
  CHECK(ByteAtColumn(kMixedLine, 4, Encoding::kUtf16) == 6);
  CHECK(ByteAtColumn(kMixedLine, 8, Encoding::kUtf8) == 6);
  CHECK(ByteAtColumn(kMixedLine, 99, Encoding::kUtf16) == 11);
  CHECK(ByteAtColumn(kMixedLine, 99, Encoding::kUtf8) == 11);
}

}  // namespace
}  // namespace hlod::protocol
