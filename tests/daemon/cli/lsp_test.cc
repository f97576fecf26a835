#include "protocol/framing.h"
#include "protocol/json_rpc.h"
#include "tests/support/run_hlod.h"

namespace hlod::test {
namespace {

TEST_CASE("lsp answers all that it read before it exits") {
  std::string input;
  for (const std::string& body : {protocol::WriteRequest(1, "initialize", protocol::Json::object()),
                                  protocol::WriteRequest(2, "shutdown", nullptr),
                                  protocol::WriteNotification("exit", nullptr)}) {
    input += protocol::HeaderFor(body) + body;
  }
  const HlodRun run = RunHlod({"lsp", "--stdio"}, input);
  CHECK(run.status == 0);
  CHECK(protocol::FrameReader().Feed(run.out).size() == 2);
  CHECK(RunHlod({"lsp"}, "").status == 1);
}

TEST_CASE("lsp refuses flags that contradict each other") {
  const TempFolder folder;
  const std::string socket = folder.path() / "socket";
  CHECK(RunHlod({"lsp", "--listen", socket, "--connect", socket}).status == 2);
  CHECK(RunHlod({"lsp", "--connect="}).status == 2);
  CHECK(Mentions(RunHlod({"lsp", "--connect", socket}).err, "cannot connect"));
}

}  // namespace
}  // namespace hlod::test
