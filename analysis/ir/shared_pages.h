// An array whose copies share their pages, so that a new version costs only what it changes.

#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace hlod {

// A copy may be read on any thread. Only the newest copy is written to.
template <typename T>
class SharedPages {
 public:
  SharedPages() = default;
  SharedPages(const SharedPages& other)
      : pages_(other.pages_), owned_(other.pages_.size(), false), size_(other.size_) {}
  SharedPages(SharedPages&&) noexcept = default;
  SharedPages& operator=(const SharedPages&) = delete;
  SharedPages& operator=(SharedPages&&) noexcept = default;

  size_t size() const { return size_; }
  const T& operator[](size_t index) const {
    return pages_[index / kPageSize]->items[index % kPageSize];
  }

  // Copies the item's page first if another version may be reading it.
  T& Mutable(size_t index) {
    const size_t page = index / kPageSize;
    if (!owned_[page]) {
      pages_[page] = std::make_shared<Page>(*pages_[page]);
      owned_[page] = true;
    }
    return pages_[page]->items[index % kPageSize];
  }

  T& Append() {
    if (size_ % kPageSize == 0) {
      pages_.push_back(std::make_shared<Page>());
      owned_.push_back(true);
    }
    return Mutable(size_++);
  }

 private:
  static constexpr size_t kPageSize = 256;
  struct Page {
    T items[kPageSize];
  };

  std::vector<std::shared_ptr<Page>> pages_;
  std::vector<bool> owned_;
  size_t size_ = 0;
};

}  // namespace hlod
