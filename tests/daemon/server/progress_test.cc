#include "daemon/server/progress.h"

#include <future>

#include <doctest/doctest.h>

#include "tests/daemon/server/fake_editor.h"

namespace hlod::server {
namespace {

TEST_CASE("a long analysis shows progress, and holds up neither edits nor requests") {
  Scheduler scheduler(1);
  FakeEditor editor(scheduler);
  editor.Initialize(R"({"capabilities": {"window": {"workDoneProgress": true}}})");
  std::promise<void> release;
  const std::shared_future<void> held = release.get_future().share();
  constexpr int kMoreThanEngineThreads = 16;
  for (int i = 0; i < kMoreThanEngineThreads; ++i) scheduler.RunEngines([held] { held.wait(); });

  editor.Open("untitled:a", kSmallModule);
  CHECK(editor.Ask("textDocument/definition", editor.At(3, 37))["result"].size() == 1);
  editor.Edit({{3, 36}, {3, 41}}, "nowhere");
  editor.AwaitDiagnostics([](const protocol::Json& list) { return !list.empty(); });

  const protocol::Json create = editor.AwaitMessage([](const protocol::Json& sent) {
    return sent.value("method", "") == "window/workDoneProgress/create";
  });
  editor.SendText(protocol::WriteResult(create["id"], "null"));
  release.set_value();
  editor.SettledDiagnostics();
  editor.Ask("hlod/targets", nullptr);
  const auto steps = editor.MessagesOf("$/progress");
  REQUIRE(steps.size() == 2);
  CHECK(steps[0]["params"]["value"]["kind"] == "begin");
  CHECK(steps[1]["params"]["value"]["kind"] == "end");
  CHECK(steps[1]["params"]["token"] == create["params"]["token"]);
}

}  // namespace
}  // namespace hlod::server
