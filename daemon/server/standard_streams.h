// Standard input and output, lent to Asio.

#pragma once

#include <fcntl.h>
#include <unistd.h>

namespace hlod::server {

// Asio makes a descriptor non-blocking for every process that shares it, such as the user's shell.
// This puts the flags back.
class StandardStreams {
 public:
  StandardStreams() = default;
  StandardStreams(const StandardStreams&) = delete;
  ~StandardStreams() {
    fcntl(STDIN_FILENO, F_SETFL, input_flags_);
    fcntl(STDOUT_FILENO, F_SETFL, output_flags_);
  }

  bool are_open() const { return input_flags_ != -1 && output_flags_ != -1; }

 private:
  const int input_flags_ = fcntl(STDIN_FILENO, F_GETFL);
  const int output_flags_ = fcntl(STDOUT_FILENO, F_GETFL);
};

}  // namespace hlod::server
