// The requests about one document that only read it, and the capabilities that announce them.

#pragma once

#include <string>
#include <string_view>

#include "daemon/server/live_document.h"
#include "protocol/json_rpc.h"

namespace hlod::server {

enum class Lane : uint8_t {
  kQuick,  // Served on the session's strand.
  kBulk,   // Reads the whole document or the disk, so it must not hold up the next keystroke.
};

struct Method {
  std::string_view name;
  Needs needs;
  Lane lane;
  // Returns the result as JSON text.
  std::string (*serve)(const DocumentView& document, const protocol::Json& params);
};

// Null when there is none.
const Method* FindMethod(std::string_view name);

// The document that a request's parameters name.
const std::string& UriIn(const protocol::Json& params);

protocol::Json ServerCapabilities(const protocol::ClientCapabilities& client);

}  // namespace hlod::server
