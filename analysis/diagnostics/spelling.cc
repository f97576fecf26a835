#include "analysis/diagnostics/spelling.h"

#include <algorithm>

#include <llvm/ADT/StringRef.h>

namespace hlod {
namespace {

constexpr size_t kLongestWord = 128;

bool DifferBySwap(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  const size_t at = std::ranges::mismatch(left, right).in1 - left.begin();
  return at + 1 < left.size() && left[at] == right[at + 1] && left[at + 1] == right[at] &&
         left.substr(at + 2) == right.substr(at + 2);
}

}  // namespace

void SpellingCorrector::Offer(std::string_view known) {
  if (written_.size() > kLongestWord || known == written_ || known.empty()) return;
  const unsigned allowed = written_.size() <= 5 ? 1 : 2;
  size_t distance = llvm::StringRef(written_).edit_distance_insensitive(known, true, allowed);
  if (DifferBySwap(written_, known)) distance = std::min<size_t>(distance, 1);
  // An abbreviation is likelier than a slip, and the shortest completion is the likeliest.
  const bool abbreviates = written_.size() >= 3 && known.starts_with(written_);
  if (!abbreviates && distance > allowed) return;
  distance = abbreviates ? known.size() - written_.size() : distance * kLongestWord;
  if (!best_ || distance < best_distance_) {
    best_ = known;
    best_distance_ = distance;
  }
}

}  // namespace hlod
