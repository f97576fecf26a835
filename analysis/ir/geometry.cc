#include "analysis/ir/geometry.h"

#include <algorithm>

#include <absl/strings/str_format.h>

#include "analysis/diagnostics/format.h"
#include "analysis/ir/cursor.h"

namespace hlod {
namespace {

std::vector<Padding> ReadPaddingList(Cursor& cursor, bool with_interior) {
  std::vector<Padding> paddings;
  do {
    Padding& padding = paddings.emplace_back();
    padding.low = cursor.Integer();
    if (!cursor.TakeTouching('_')) cursor.Fail("'_' between the low and the high padding");
    padding.high = cursor.Integer();
    if (with_interior && cursor.TakeTouching('_')) padding.interior = cursor.Integer();
  } while (cursor.TakeTouching('x'));
  return paddings;
}

enum WindowField : uint8_t { kSize, kStride, kPad, kBaseDilation, kWindowDilation, kReversal };
constexpr std::string_view kWindowFields[] = {"size",       "stride",     "pad",
                                              "lhs_dilate", "rhs_dilate", "rhs_reversal"};

// Returns how many dimensions the field lists.
size_t ReadWindowField(Cursor& cursor, size_t field, std::vector<WindowDimension>& window) {
  size_t count = 0;
  const auto next_dimension = [&]() -> WindowDimension& {
    if (count == window.size()) window.emplace_back();
    return window[count++];
  };
  if (field == kPad) {
    for (const Padding& padding : ReadPaddingList(cursor, false)) {
      WindowDimension& dimension = next_dimension();
      dimension.pad_low = padding.low;
      dimension.pad_high = padding.high;
    }
    return count;
  }
  do {
    const int64_t value = cursor.Integer();
    WindowDimension& dimension = next_dimension();
    if (field == kSize) dimension.size = value;
    if (field == kStride) dimension.stride = value;
    if (field == kBaseDilation) dimension.base_dilation = value;
    if (field == kWindowDilation) dimension.window_dilation = value;
    if (field == kReversal) dimension.reversed = value == 1;
  } while (cursor.TakeTouching('x'));
  return count;
}

// One of the three parts of `dim_labels`, whose two lettered dimensions are named by `letters`.
void ReadLabelPart(Cursor& cursor, std::string_view letters, int64_t& first, int64_t& second,
                   Dims& spatial) {
  const char* begin = cursor.NextToken();
  const char* at = begin;
  while (at < cursor.end() && (IsDigit(*at) || (*at >= 'a' && *at <= 'z') || *at == '?')) ++at;
  const std::string_view part = Between(begin, at);
  if (part.empty()) cursor.Fail("dimension labels such as b01f_01io->b01f");
  cursor.MoveTo(at);
  for (char digit = '0'; digit <= '9' && part.find(digit) != std::string_view::npos; ++digit) {
    spatial.push_back(static_cast<int64_t>(part.find(digit)));
  }
  first = static_cast<int64_t>(part.find(letters[0]));
  second = static_cast<int64_t>(part.find(letters[1]));
  const size_t labelled = part.size() - std::ranges::count(part, '?');
  if (first < 0 || second < 0 || labelled != spatial.size() + 2) {
    Cursor::FailAt(part,
                   absl::StrFormat("these labels need '%c', '%c' and digits from 0, once each",
                                   letters[0], letters[1]));
  }
}

}  // namespace

std::vector<SliceRange> ReadSlice(Cursor& cursor) {
  std::vector<SliceRange> ranges;
  cursor.List('{', '}', [&] {
    SliceRange& range = ranges.emplace_back();
    cursor.Expect('[');
    range.start = cursor.Integer();
    cursor.Expect(':');
    range.limit = cursor.Integer();
    if (cursor.Take(':')) range.stride = cursor.Integer();
    cursor.Expect(']');
  });
  return ranges;
}

std::vector<Padding> ReadPadding(Cursor& cursor) {
  return ReadPaddingList(cursor, true);
}

std::vector<WindowDimension> ReadWindow(Cursor& cursor) {
  std::vector<WindowDimension> window;
  std::string_view texts[std::size(kWindowFields)];
  size_t counts[std::size(kWindowFields)] = {};
  cursor.Expect('{');
  while (!cursor.Take('}')) {
    const char* begin = cursor.NextToken();
    const size_t field = cursor.KeyOf(kWindowFields, "a window field");
    if (counts[field] != 0) Cursor::FailAt(cursor.Since(begin), "the window field is repeated");
    counts[field] = ReadWindowField(cursor, field, window);
    texts[field] = cursor.Since(begin);
  }
  for (size_t field = 0; field < std::size(kWindowFields); ++field) {
    if (counts[field] == 0 || counts[field] == counts[kSize]) continue;
    Cursor::FailAt(texts[field],
                   absl::StrFormat("'%s' lists %s, but 'size' lists %d", kWindowFields[field],
                                   FormatCounted(counts[field], "dimension"), counts[kSize]));
  }
  return window;
}

ConvolutionDimensions ReadDimensionLabels(Cursor& cursor) {
  ConvolutionDimensions labels;
  const char* begin = cursor.NextToken();
  ReadLabelPart(cursor, "bf", labels.input_batch, labels.input_feature, labels.input_spatial);
  cursor.Expect('_');
  ReadLabelPart(cursor, "io", labels.kernel_input_feature, labels.kernel_output_feature,
                labels.kernel_spatial);
  cursor.Expect("->");
  ReadLabelPart(cursor, "bf", labels.output_batch, labels.output_feature, labels.output_spatial);
  if (labels.kernel_spatial.size() != labels.input_spatial.size() ||
      labels.output_spatial.size() != labels.input_spatial.size()) {
    Cursor::FailAt(cursor.Since(begin), "input, kernel and output need the same spatial digits");
  }
  return labels;
}

std::vector<SliceRange> SliceOf(const Instruction& instruction) {
  return Decode(instruction.Text(Attr::kSlice), ReadSlice);
}

std::vector<Padding> PaddingOf(const Instruction& instruction) {
  return Decode(instruction.Text(Attr::kPadding), ReadPadding);
}

std::vector<WindowDimension> WindowOf(const Instruction& instruction) {
  return Decode(instruction.Text(Attr::kWindow), ReadWindow);
}

DotDimensions DotDimensionsOf(const Instruction& instruction) {
  return {instruction.Integers(Attr::kLhsBatchDims), instruction.Integers(Attr::kRhsBatchDims),
          instruction.Integers(Attr::kLhsContractingDims),
          instruction.Integers(Attr::kRhsContractingDims)};
}

ConvolutionDimensions ConvolutionDimensionsOf(const Instruction& instruction) {
  return Decode(instruction.Text(Attr::kDimLabels), ReadDimensionLabels);
}

}  // namespace hlod
