// Random chains of the instructions that move data, and what each output element really reads,
// worked out element by element with no indexing map.

#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

namespace hlod::test {

using Index = std::vector<int64_t>;

// In row-major order.
inline std::vector<Index> AllIndices(const Index& extents) {
  std::vector<Index> indices = {{}};
  for (int64_t extent : extents) {
    std::vector<Index> longer;
    for (const Index& index : indices) {
      for (int64_t i = 0; i < extent; ++i) {
        longer.push_back(index);
        longer.back().push_back(i);
      }
    }
    indices = std::move(longer);
  }
  return indices;
}

inline int64_t RowMajorPosition(const Index& index, const Index& extents) {
  int64_t position = 0;
  for (size_t i = 0; i < index.size(); ++i) position = position * extents[i] + index[i];
  return position;
}

// A fusion `%fusion` of one input, in which each instruction reads the one before.
class RandomChain {
 public:
  // With `boxes_only`, it leaves out what makes tiles overhang or skip their operand.
  RandomChain(unsigned seed, int length, bool boxes_only) : random_(seed) {
    for (int64_t rank = Between(1, 3); rank > 0; --rank) extents_.push_back(1 << Between(0, 3));
    if (!boxes_only) extents_[0] = Between(1, 6);
    input_ = extents_;
    for (const Index& index : AllIndices(extents_)) reads_.push_back({index});
    body_ = absl::StrFormat("  v0 = %s parameter(0)\n", Type(input_));
    while (count_ < length) {
      if (extents_.empty()) Broadcast();
      Step(Between(0, boxes_only ? 5 : 9), Between(0, std::ssize(extents_) - 1));
    }
  }

  std::string Text(const std::string& attributes = "kind=kLoop") const {
    return absl::StrFormat(
        "add {\n  a = f32[] parameter(0)\n  b = f32[] parameter(1)\n  ROOT r = f32[] add(a, b)\n}\n"
        "body {\n%s  ROOT out = %s negate(v%d)\n}\n"
        "ENTRY main {\n  x = %s parameter(0)\n  ROOT fusion = %s fusion(x), calls=body, %s\n}\n",
        body_, Type(extents_), count_, Type(input_), Type(extents_), attributes);
  }

  const Index& input() const { return input_; }
  const Index& output() const { return extents_; }
  const std::set<Index>& ReadsOf(const Index& index) const {
    return reads_[RowMajorPosition(index, extents_)];
  }
  int64_t Between(int64_t least, int64_t most) { return least + random_() % (most - least + 1); }

 private:
  static std::string Type(const Index& extents) {
    return "f32[" + absl::StrJoin(extents, ",") + "]";
  }

  // `sources` gives the operand's elements that one element of the result is made from.
  void Append(const Index& extents, const std::string& call,
              const std::function<std::vector<Index>(Index)>& sources) {
    std::vector<std::set<Index>> reads;
    for (const Index& index : AllIndices(extents)) {
      std::set<Index>& read = reads.emplace_back();
      for (const Index& source : sources(index)) {
        read.insert(ReadsOf(source).begin(), ReadsOf(source).end());
      }
    }
    body_ += absl::StrFormat("  v%d = %s %s\n", ++count_, Type(extents), call);
    extents_ = extents;
    reads_ = std::move(reads);
  }

  std::string Last() const { return absl::StrFormat("v%d", count_); }
  Index With(size_t at, int64_t extent) const {
    Index extents = extents_;
    extents[at] = extent;
    return extents;
  }
  // `own` in dimension `at`, and `other(i)` in the rest.
  std::string PerDimension(size_t at, const std::string& own, const char* separator,
                           const std::function<std::string(size_t)>& other) const {
    std::vector<std::string> parts(extents_.size());
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = i == at ? own : other(i);
    return absl::StrJoin(parts, separator);
  }

  void Step(int64_t kind, size_t at) {
    const bool may_grow = reads_.size() <= 64;
    if (kind == 0) Transpose();
    if (kind == 1 || kind == 2) Reshape(at, /*merge=*/kind == 1);
    if (kind == 3) Slice(at);
    if (kind == 4 && may_grow) Broadcast();
    if (kind == 5) Reduce(at);
    if (kind == 6) Reverse(at);
    if (kind == 7 && may_grow) Pad(at);
    if (kind == 8 && may_grow) Concatenate(at);
    if (kind == 9 && may_grow) Window(at);
  }

  void Transpose() {
    Index order(extents_.size());
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = 1; i < order.size(); ++i) std::swap(order[i], order[Between(0, i)]);
    Index extents;
    for (int64_t dimension : order) extents.push_back(extents_[dimension]);
    Append(extents,
           absl::StrFormat("transpose(%s), dimensions={%s}", Last(), absl::StrJoin(order, ",")),
           [&](Index index) {
             Index source(index.size());
             for (size_t i = 0; i < index.size(); ++i) source[order[i]] = index[i];
             return std::vector<Index>{source};
           });
  }

  void Reshape(size_t at, bool merge) {
    Index extents = extents_;
    if (merge && at + 1 < extents.size()) {
      extents[at] *= extents[at + 1];
      extents.erase(extents.begin() + at + 1);
    } else {
      const int64_t factor = std::gcd(extents[at], Between(2, 4));
      extents[at] /= factor;
      extents.insert(extents.begin() + at + 1, factor);
    }
    const std::vector<Index> sources = AllIndices(extents_);
    Append(extents, absl::StrFormat("%s(%s)", Between(0, 1) ? "reshape" : "bitcast", Last()),
           [&](const Index& index) {
             return std::vector<Index>{sources[RowMajorPosition(index, extents)]};
           });
  }

  void Slice(size_t at) {
    const int64_t start = Between(0, 1) * extents_[at] / 2;
    const int64_t stride = Between(1, 2);
    const std::string ranges =
        PerDimension(at, absl::StrFormat("[%d:%d:%d]", start, extents_[at], stride), ",",
                     [this](size_t i) { return absl::StrFormat("[0:%d]", extents_[i]); });
    Append(With(at, (extents_[at] - start + stride - 1) / stride),
           absl::StrFormat("slice(%s), slice={%s}", Last(), ranges), [&](Index index) {
             index[at] = start + stride * index[at];
             return std::vector<Index>{index};
           });
  }

  void Broadcast() {
    const int64_t at = Between(0, std::ssize(extents_));
    Index extents = extents_;
    extents.insert(extents.begin() + at, 2);
    Index kept(extents.size());
    std::iota(kept.begin(), kept.end(), 0);
    kept.erase(kept.begin() + at);
    Append(extents,
           absl::StrFormat("broadcast(%s), dimensions={%s}", Last(), absl::StrJoin(kept, ",")),
           [&](Index index) {
             index.erase(index.begin() + at);
             return std::vector<Index>{index};
           });
  }

  void Reduce(size_t at) {
    Index extents = extents_;
    extents.erase(extents.begin() + at);
    Append(
        extents,
        absl::StrFormat("reduce(%s, f32[] constant(0)), dimensions={%d}, to_apply=add", Last(), at),
        [&](Index index) {
          std::vector<Index> sources;
          index.insert(index.begin() + at, 0);
          for (; index[at] < extents_[at]; ++index[at]) sources.push_back(index);
          return sources;
        });
  }

  void Reverse(size_t at) {
    Append(Index(extents_), absl::StrFormat("reverse(%s), dimensions={%d}", Last(), at),
           [&](Index index) {
             index[at] = extents_[at] - 1 - index[at];
             return std::vector<Index>{index};
           });
  }

  // The operand's elements that lie at `position` once it is spread out by `step`.
  void AddIfPresent(Index index, size_t at, int64_t position, int64_t step,
                    std::vector<Index>& sources) const {
    if (position < 0 || position % step != 0 || position / step >= extents_[at]) return;
    index[at] = position / step;
    sources.push_back(index);
  }

  void Pad(size_t at) {
    const int64_t low = Between(-1, 2);
    const int64_t high = Between(1, 2);
    const int64_t interior = Between(0, 2);
    const std::string padding = PerDimension(at, absl::StrFormat("%d_%d_%d", low, high, interior),
                                             "x", [](size_t) { return "0_0_0"; });
    Append(With(at, low + high + extents_[at] + interior * (extents_[at] - 1)),
           absl::StrFormat("pad(%s, f32[] constant(0)), padding=%s", Last(), padding),
           [&](const Index& index) {
             std::vector<Index> sources;
             AddIfPresent(index, at, index[at] - low, interior + 1, sources);
             return sources;
           });
  }

  void Concatenate(size_t at) {
    Append(With(at, 2 * extents_[at]),
           absl::StrFormat("concatenate(%s, %s), dimensions={%d}", Last(), Last(), at),
           [&](Index index) {
             index[at] %= extents_[at];
             return std::vector<Index>{index};
           });
  }

  void Window(size_t at) {
    constexpr int64_t kSize = 3;
    constexpr int64_t kPadding = 2;
    const int64_t stride = Between(1, 3);
    const int64_t spread = Between(1, 2);
    const int64_t dilation = Between(1, 2);
    const auto field = [&](int64_t value) {
      return PerDimension(at, std::to_string(value), "x", [](size_t) { return "1"; });
    };
    const std::string window = absl::StrFormat(
        "size=%s stride=%s pad=%s lhs_dilate=%s rhs_dilate=%s", field(kSize), field(stride),
        PerDimension(at, "2_2", "x", [](size_t) { return "0_0"; }), field(spread), field(dilation));
    const int64_t reach = (extents_[at] - 1) * spread + 2 * kPadding - (kSize - 1) * dilation;
    Append(With(at, reach / stride + 1),
           absl::StrFormat("reduce-window(%s, f32[] constant(0)), window={%s}, to_apply=add",
                           Last(), window),
           [&](const Index& index) {
             std::vector<Index> sources;
             for (int64_t tap = 0; tap < kSize; ++tap) {
               const int64_t position = index[at] * stride + tap * dilation - kPadding;
               AddIfPresent(index, at, position, spread, sources);
             }
             return sources;
           });
  }

  std::mt19937 random_;
  Index input_;
  Index extents_;
  std::vector<std::set<Index>> reads_;  // For each element of the last instruction.
  std::string body_;
  int count_ = 0;
};

}  // namespace hlod::test
