#include <chrono>
#include <csignal>
#include <filesystem>
#include <future>
#include <thread>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/write.hpp>
#include <doctest/doctest.h>

#include "daemon/server/serve.h"
#include "protocol/framing.h"
#include "protocol/json_rpc.h"
#include "tests/support/hlo.h"
#include "tests/support/temp_folder.h"

namespace hlod::server {
namespace {

using LocalProtocol = boost::asio::local::stream_protocol;

class SocketClient {
 public:
  // Waits for the server to come up.
  explicit SocketClient(const std::string& path) {
    boost::system::error_code error;
    for (int attempt = 0; attempt < 6000; ++attempt) {
      if (!socket_.connect(path, error)) return;
      socket_.close();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    throw boost::system::system_error(error);
  }

  void SendBytes(const std::string& bytes) {
    boost::asio::write(socket_, boost::asio::buffer(bytes));
  }
  void Send(const char* method) {
    const std::string body = protocol::WriteRequest(1, method, protocol::Json::object());
    SendBytes(protocol::HeaderFor(body) + body);
  }
  bool Succeeds(const char* method) {
    Send(method);
    std::vector<protocol::Frame> frames;
    std::array<char, 1024> chunk;
    while (frames.empty()) {
      frames = reader_.Feed({chunk.data(), socket_.read_some(boost::asio::buffer(chunk))});
    }
    return protocol::Json::parse(frames[0].text).contains("result");
  }

 private:
  boost::asio::io_context io_;
  LocalProtocol::socket socket_{io_};
  protocol::FrameReader reader_;
};

TEST_CASE("the daemon serves others while clients die or stop reading, and leaves no socket") {
  const test::TempFolder folder;
  const std::string path = folder.path() / "socket";
  {
    // What a killed server leaves behind.
    boost::asio::io_context io;
    const LocalProtocol::acceptor stale(io, LocalProtocol::endpoint(path));
  }
  auto server = std::async(std::launch::async, [&] { return Listen(path); });
  {
    SocketClient healthy(path);
    CHECK(healthy.Succeeds("initialize"));
    using std::filesystem::perms;
    CHECK(std::filesystem::status(path).permissions() == (perms::owner_read | perms::owner_write));
    CHECK(Listen(path).status().message() == "a server is already listening on " + path);

    SocketClient(path).SendBytes("Content-Length: 99\r\n\r\n{");
    SocketClient deaf(path);
    deaf.Send("initialize");
    // Their answers are more than a socket holds.
    for (int i = 0; i < 1500; ++i) deaf.Send("hlod/targets");
    CHECK(healthy.Succeeds("hlod/targets"));
    CHECK(healthy.Succeeds("shutdown"));
    CHECK(SocketClient(path).Succeeds("initialize"));
  }
  std::raise(SIGHUP);
  CHECK(server.get().value_or(-1) == 0);
  CHECK_FALSE(std::filesystem::exists(path));
}

TEST_CASE("the daemon replaces no other file, and says why it cannot listen") {
  const test::TempFolder folder;
  const std::string file = folder.Write("notes", "mine");
  CHECK(Listen(file).status().message() == file + " exists and is not a socket");
  CHECK(test::ReadTestFile(file) == "mine");
  CHECK_FALSE(Listen(folder.path() / "no/such/folder").ok());
  CHECK_FALSE(Listen(folder.path() / std::string(200, 'x')).ok());
  CHECK_FALSE(Bridge(folder.path() / "nobody").ok());
}

}  // namespace
}  // namespace hlod::server
