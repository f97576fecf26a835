// Tells a typo from a word that is simply unknown.

#pragma once

#include <optional>
#include <string_view>

namespace hlod {

// Finds, among the words offered, the one that a misspelt word most likely stands for.
class SpellingCorrector {
 public:
  explicit SpellingCorrector(std::string_view written) : written_(written) {}

  void Offer(std::string_view known);
  // The nearest word that `written` nearly matches or abbreviates.
  std::optional<std::string_view> best() const { return best_; }

 private:
  std::string_view written_;
  std::optional<std::string_view> best_;
  size_t best_distance_ = 0;
};

}  // namespace hlod
