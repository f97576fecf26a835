// Numbers and names as every message, hover and table writes them.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace hlod {

// "2,097,152".
std::string FormatCount(int64_t count);
// "1 operand", "3 operands".
std::string FormatCounted(int64_t count, std::string_view noun);
// "512 B", "1.03 GiB".
std::string FormatBytes(double bytes);
// "68.7 GFLOP".
std::string FormatFlops(double flops);
// An estimate, with two significant digits: "~160 us", "~5.0 ms".
std::string FormatTime(double microseconds);
// "48%" for 0.48, "<1%" below that.
std::string FormatShare(double share);
// "[64,512]".
std::string FormatList(std::span<const int64_t> values);
// At most about `limit` bytes of `text`, cut between characters and marked with "...".
std::string Abbreviate(std::string_view text, size_t limit = 80);
// Safe to print on a terminal: control characters and broken UTF-8 become escapes such as \x1B.
std::string Printable(std::string_view text);

}  // namespace hlod
