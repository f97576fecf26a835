#include "daemon/server/session.h"

#include <algorithm>
#include <future>

#include <doctest/doctest.h>

#include "tests/daemon/server/fake_editor.h"

namespace hlod::server {
namespace {

using protocol::ErrorCode;
using protocol::Json;

bool FailedWith(const Json& response, ErrorCode code) {
  return response.contains("error") && response["error"]["code"] == static_cast<int>(code);
}

TEST_CASE("a session goes from initialize through shutdown to exit") {
  Scheduler scheduler(1);
  FakeEditor editor(scheduler);
  CHECK(FailedWith(editor.Ask("hlod/targets", nullptr), ErrorCode::kServerNotInitialized));
  CHECK(editor.Initialize()["result"]["capabilities"]["positionEncoding"] == "utf-16");
  CHECK(FailedWith(editor.Initialize(), ErrorCode::kInvalidRequest));
  CHECK(editor.Ask("hlod/targets", nullptr)["result"].back()["id"] == "cpu");
  CHECK(FailedWith(editor.Ask("no/such", nullptr), ErrorCode::kMethodNotFound));
  int status = 1;
  SUBCASE("with shutdown") {
    CHECK(editor.Ask("shutdown", nullptr).contains("result"));
    CHECK(FailedWith(editor.Ask("hlod/targets", nullptr), ErrorCode::kInvalidRequest));
    status = 0;
  }
  SUBCASE("without") {}
  editor.Notify("exit", nullptr);
  CHECK(editor.AwaitExit() == status);
}

TEST_CASE("bad messages are refused one by one") {
  Scheduler scheduler(1);
  FakeEditor editor(scheduler);
  editor.Initialize();
  editor.Open("untitled:a", kSmallModule);
  editor.SendText("{");
  editor.AwaitMessage([](const Json& sent) { return FailedWith(sent, ErrorCode::kParseError); });
  editor.Change(Json::parse(R"([{"text": 5}])"));
  editor.Notify("textDocument/didOpen", Json::array());
  CHECK(FailedWith(editor.Ask("textDocument/hover", editor.Doc()), ErrorCode::kInvalidParams));
  CHECK(editor.Ask("textDocument/hover", editor.At(3, 8))["result"].contains("contents"));
}

TEST_CASE("a cancelled request is answered at once, and only once") {
  Scheduler scheduler(1);
  FakeEditor editor(scheduler);
  editor.Initialize();
  editor.Open("untitled:a", kSmallModule);
  // Holds the only strand thread, so that the request cannot be served first.
  std::promise<void> release;
  scheduler.MakeStrand().Post([held = release.get_future().share()] { held.wait(); });
  const int id = editor.Start("textDocument/hover", editor.At(3, 8));
  editor.Notify("$/cancelRequest", {{"id", id}});
  const Json response = editor.Await(id);
  release.set_value();
  CHECK(FailedWith(response, ErrorCode::kRequestCancelled));

  editor.SettledDiagnostics();
  CHECK(std::ranges::count(editor.MessagesOf(""), Json(id),
                           [](const Json& sent) { return sent["id"]; }) == 1);
}

TEST_CASE("requests that wait for the engines are answered when the document closes") {
  Scheduler scheduler(1);
  FakeEditor editor(scheduler);
  editor.Initialize();
  for (int round = 0; round < 20; ++round) {
    editor.Open("untitled:a", kSmallModule);
    const int hover = editor.Start("textDocument/hover", editor.At(3, 8));
    const int costs = editor.Start("hlod/sourceCosts", editor.Doc());
    editor.Notify("textDocument/didClose", editor.Doc());
    CHECK(editor.Await(hover).contains("result"));
    const Json answer = editor.Await(costs);
    CHECK((answer.contains("result") || FailedWith(answer, ErrorCode::kContentModified)));
  }
  editor.Ask("hlod/targets", nullptr);
  const Json last = editor.MessagesOf("textDocument/publishDiagnostics").back()["params"];
  CHECK_FALSE(last.contains("version"));
  CHECK(last["diagnostics"].empty());
}

TEST_CASE("sessions of one server keep their own documents and settings") {
  Scheduler scheduler(2);
  FakeEditor strict(scheduler);
  FakeEditor lenient(scheduler);
  strict.Initialize();
  lenient.Initialize(R"({"initializationOptions": {"rules": {"undefined-name": "off"}}})");
  for (FakeEditor* editor : {&strict, &lenient}) editor->Open("untitled:a", kSmallModule);
  for (FakeEditor* editor : {&strict, &lenient}) editor->Edit({{3, 36}, {3, 41}}, "nowhere");
  lenient.Edit({{0, 0}, {0, 0}}, "\n");
  CHECK(CodesAndLines(lenient.SettledDiagnostics()).empty());
  CHECK(CodesAndLines(strict.SettledDiagnostics()) == "undefined-name:3 ");
}

}  // namespace
}  // namespace hlod::server
