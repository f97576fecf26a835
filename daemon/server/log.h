// Standard error, which editors keep as the server's log.

#pragma once

#include <cstdio>
#include <string_view>

#include "analysis/diagnostics/format.h"

namespace hlod::server {

inline void Log(std::string_view message) {
  std::fprintf(stderr, "hlod: %s\n", Printable(message).c_str());
}

}  // namespace hlod::server
