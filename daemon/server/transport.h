// The way from a session to its client. It knows no method, so a test double can stand in.

#pragma once

#include <string>

namespace hlod::server {

// Thread-safe. Neither call blocks.
class Transport {
 public:
  virtual ~Transport() = default;
  // Takes one message, without its header.
  virtual void Send(std::string body) = 0;
  // Ends the connection once what was sent is written. `status` is the one that LSP gives `exit`.
  virtual void Close(int status) = 0;
};

}  // namespace hlod::server
