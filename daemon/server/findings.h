// Diagnostics that outlive the version they were made for, so that nothing flickers while the
// engines catch up with an edit.

#pragma once

#include <vector>

#include "analysis/snapshot.h"

namespace hlod::server {

class Findings {
 public:
  Findings() = default;
  // These move with every edit, until they are replaced.
  explicit Findings(Diagnostics diagnostics);
  // These are also dropped by an edit of the fusion that they are about.
  static Findings OfFusions(const Snapshot& snapshot, Diagnostics diagnostics);

  // The text in `replaced` has become `inserted` bytes.
  void Edit(Span replaced, uint32_t inserted);
  void AppendTo(Diagnostics& diagnostics) const;

 private:
  struct Finding {
    Diagnostic diagnostic;
    std::vector<Span> depends_on;
  };
  std::vector<Finding> findings_;
};

}  // namespace hlod::server
