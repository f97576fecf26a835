// Cooperative cancellation of analysis that a newer edit has made pointless.

#pragma once

#include <atomic>
#include <exception>

namespace hlod {

class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "the analysis was cancelled"; }
};

// Thread-safe. A default-constructed one that nobody cancels serves callers that never stop.
class Cancellation {
 public:
  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }
  // Throws `Cancelled` once cancelled. Call it between units of work.
  void Check() const {
    if (cancelled_.load(std::memory_order_relaxed)) throw Cancelled();
  }

 private:
  std::atomic<bool> cancelled_ = false;
};

}  // namespace hlod
