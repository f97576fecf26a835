// `hlod lsp --connect`: a relay of bytes, so that any editor can use the shared daemon.

#include <array>
#include <csignal>
#include <functional>
#include <utility>

#include <absl/strings/str_format.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/write.hpp>

#include "daemon/server/serve.h"
#include "daemon/server/standard_streams.h"

namespace hlod::server {
namespace {

// Copies one stream into another until either ends.
template <typename From, typename To>
class Pump {
 public:
  Pump(From& from, To& to, std::function<void()> ended)
      : from_(from), to_(to), ended_(std::move(ended)) {}

  void Read() {
    from_.async_read_some(
        boost::asio::buffer(chunk_),
        [this](boost::system::error_code error, size_t size) { error ? ended_() : Write(size); });
  }

 private:
  void Write(size_t size) {
    boost::asio::async_write(
        to_, boost::asio::buffer(chunk_, size),
        [this](boost::system::error_code error, size_t) { error ? ended_() : Read(); });
  }

  From& from_;
  To& to_;
  std::function<void()> ended_;
  std::array<char, size_t{64} << 10> chunk_;
};

}  // namespace

absl::StatusOr<int> Bridge(const std::string& socket_path) {
  const StandardStreams streams;
  if (!streams.are_open()) return absl::UnavailableError("standard input or output is closed");
  std::signal(SIGPIPE, SIG_IGN);

  boost::asio::io_context io;
  boost::asio::local::stream_protocol::socket socket(io);
  try {
    socket.connect(socket_path);
  } catch (const boost::system::system_error& error) {
    return absl::UnavailableError(
        absl::StrFormat("cannot connect to %s: %s; `hlod lsp --listen` starts the server",
                        socket_path, error.code().message()));
  }
  boost::asio::posix::stream_descriptor input(io, dup(STDIN_FILENO));
  boost::asio::posix::stream_descriptor output(io, dup(STDOUT_FILENO));
  // The server still has answers to send after the editor's last byte.
  Pump to_server(input, socket, [&] { ::shutdown(socket.native_handle(), SHUT_WR); });
  Pump to_editor(socket, output, [&] { io.stop(); });
  to_server.Read();
  to_editor.Read();
  io.run();
  return 0;
}

}  // namespace hlod::server
