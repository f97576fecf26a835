#include "daemon/features/words/shapes.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "analysis/diagnostics/format.h"
#include "daemon/features/words/glossary.h"

namespace hlod::features {
namespace {

constexpr size_t kListedTupleElements = 8;
constexpr int64_t kHostMemory = 5;

std::string DescribeOrder(const Shape& shape) {
  const Dims& order = shape.layout.minor_to_major;
  std::string text;
  if (std::is_sorted(order.rbegin(), order.rend())) {
    text = "row-major";
  } else if (std::is_sorted(order.begin(), order.end())) {
    text = "column-major";
  } else {
    text = "stored in the order of dimensions " + absl::StrJoin(order.rbegin(), order.rend(), ", ");
  }
  if (!shape.layout.written) text += " (none is written)";
  return absl::StrFormat("%s; dimension %d, of size %s, varies fastest", text, order.front(),
                         FormatCount(shape.dims[order.front()]));
}

std::string DescribeStrides(const Shape& shape) {
  Dims strides(shape.rank());
  int64_t stride = 1;
  for (int64_t dimension : shape.layout.minor_to_major) {
    strides[dimension] = stride;
    stride *= shape.dims[dimension];
  }
  return FormatList(strides) + " elements";
}

// The outermost tile rounds the fastest dimensions up.
double TilePaddingFactor(const Shape& shape) {
  const Dims& tile = shape.layout.tiles.front();
  double factor = 1;
  for (size_t minor = 0; minor < tile.size(); ++minor) {
    const double step = tile[tile.size() - 1 - minor];
    if (step <= 0) return 1;
    const double size =
        minor < shape.dims.size() ? shape.dims[shape.layout.minor_to_major[minor]] : 1;
    if (size > 0) factor *= std::ceil(size / step) * step / size;
  }
  return factor;
}

std::string DescribeLayoutTiles(const Shape& shape) {
  const auto append_tile = [](std::string* text, const Dims& tile) {
    *text += absl::StrJoin(tile, " x ", [](std::string* sizes, int64_t size) {
      *sizes += size == Layout::kFoldedTile ? "*" : FormatCount(size);
    });
  };
  std::string text = absl::StrJoin(shape.layout.tiles, ", each cut into ", append_tile);
  if (const double factor = TilePaddingFactor(shape); factor > 1) {
    absl::StrAppendFormat(&text, "; padding makes it %s", FormatBytes(shape.bytes() * factor));
  }
  return text;
}

void DescribeLayout(const Shape& shape, Card& card) {
  const Layout& layout = shape.layout;
  if (shape.rank() > 1) card.Row("Layout", DescribeOrder(shape));
  if (!layout.tiles.empty()) {
    card.Row("Tiles", DescribeLayoutTiles(shape));
  } else if (shape.rank() > 1 && shape.element_count() > 0 && shape.element_count() < INT64_MAX) {
    card.Row("Strides", DescribeStrides(shape));
  }
  if (layout.element_bits > 0) {
    card.Row("Packing", FormatCounted(layout.element_bits, "bit") + " for each element");
  }
  if (layout.tail_padding > 1) {
    card.Row("Padding", "to a multiple of " + FormatCounted(layout.tail_padding, "element"));
  }
  if (layout.memory_space == kHostMemory) {
    card.Row("Memory", "on the host");
  } else if (layout.memory_space != 0) {
    card.Row("Memory", absl::StrFormat("in the backend's memory space %d", layout.memory_space));
  }
}

void DescribeDynamicDimensions(const Shape& shape, Card& card) {
  for (int dimension = 0; dimension < shape.rank(); ++dimension) {
    if (!shape.is_dynamic(dimension)) continue;
    const std::string bound = shape.is_unbounded(dimension)
                                  ? "without a bound"
                                  : "at most " + FormatCount(shape.dims[dimension]);
    card.Row("Dynamic", absl::StrFormat("dimension %d is sized at run time, %s", dimension, bound));
  }
}

void DescribeTuple(const Shape& shape, Card& card) {
  card.Lead(Phrase("A tuple of " + FormatCounted(shape.elements.size(), "element"))
                .Say(kDot)
                .Say(FormatBytes(shape.bytes())));
  const size_t listed = std::min(shape.elements.size(), kListedTupleElements);
  for (size_t index = 0; index < listed; ++index) {
    const Shape& element = shape.elements[index];
    card.Row(std::to_string(index),
             Phrase().Quote(ShortShape(element)).Say(kDot).Say(FormatBytes(element.bytes())));
  }
  if (listed < shape.elements.size()) {
    card.Row("", absl::StrFormat("and %d more", shape.elements.size() - listed));
  }
}

}  // namespace

std::string ShortShape(const Shape& shape) {
  if (shape.is_tuple() && shape.elements.size() > 3) {
    return absl::StrFormat("tuple of %d", shape.elements.size());
  }
  return Abbreviate(ToString(shape), 60);
}

void DescribeShape(const Shape& shape, Card& card) {
  if (shape.is_tuple()) {
    DescribeTuple(shape, card);
    return;
  }
  Phrase title;
  title.Quote(Abbreviate(ToString(shape)));
  if (shape.is_array() && shape.unbounded_mask == 0) {
    title.Say(kDot)
        .Say(shape.is_scalar() ? "a scalar" : FormatCounted(shape.element_count(), "element"))
        .Say(kDot)
        .Say(FormatBytes(shape.bytes()));
  }
  card.Lead(title);
  card.Row("Type", MeaningOf(shape.type));
  if (!shape.is_array()) return;
  DescribeDynamicDimensions(shape, card);
  DescribeLayout(shape, card);
}

}  // namespace hlod::features
