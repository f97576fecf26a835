// Everything that a feature may look at while it answers one request.

#pragma once

#include <string>

#include "analysis/snapshot.h"
#include "daemon/features/positions.h"
#include "daemon/workspace/settings.h"
#include "daemon/workspace/source_paths.h"
#include "protocol/capabilities.h"

namespace hlod::workspace {
struct ProfileOverlay;
}

namespace hlod::features {

// Features only read it, so several may share one on different threads.
struct Context {
  protocol::Range RangeOf(Span span) const {
    return ToRange(snapshot.text(), span, client.encoding);
  }
  protocol::Location LocationOf(Span span) const { return {uri, RangeOf(span)}; }
  uint32_t OffsetOf(protocol::Position position) const {
    return ToOffset(snapshot.text(), position, client.encoding);
  }

  const Snapshot& snapshot;
  // The newest version on which `Prepare` has finished: `snapshot` itself, an older one, or null.
  const Snapshot* analysed = nullptr;
  const protocol::ClientCapabilities& client;
  const workspace::Settings& settings;
  const workspace::SourcePaths& sources;
  std::string uri;  // Empty on the command line, where nothing is a link.
  // Measured times for the module `analysed->modules()[profiled_module]`. Optional.
  const workspace::ProfileOverlay* profile = nullptr;
  size_t profiled_module = 0;
};

// Computes every whole-module fact that features read, so that no request has to. May be cancelled.
void Prepare(const Snapshot& snapshot);

}  // namespace hlod::features
