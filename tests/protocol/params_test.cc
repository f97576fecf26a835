#include "protocol/params.h"

#include <doctest/doctest.h>

namespace hlod::protocol {
namespace {

TEST_CASE("a position out of range is clamped, and one of the wrong type refused") {
  const Position far = ReadPosition(Json::parse(R"({"line":-1,"character":9223372036854775808})"));
  CHECK(far == Position{0, 2147483647});
  CHECK_THROWS_WITH_AS(ReadPosition(Json::parse(R"({"line":"1","character":0})")),
                       "`line` must be an integer", RpcError);
  CHECK_THROWS_AS(ReadPosition(Json::array({1})), RpcError);
}

TEST_CASE("a client has only the capabilities that it states") {
  const InitializeParams silent = ReadInitialize(Json::object());
  CHECK(silent.capabilities.encoding == Encoding::kUtf16);
  CHECK_FALSE(silent.capabilities.markdown_hover);
  CHECK_FALSE(silent.process_id.has_value());

  const InitializeParams params = ReadInitialize(Json::parse(R"({
    "processId": 12, "rootUri": "file:///w", "workspaceFolders": null,
    "capabilities": {
      "general": {"positionEncodings": ["utf-32", "utf-8", "utf-16"]},
      "window": {"workDoneProgress": true, "showDocument": 7},
      "textDocument": {"hover": {"contentFormat": ["plaintext", "markdown"]}}}})"));
  CHECK(params.capabilities.encoding == Encoding::kUtf8);
  CHECK(params.capabilities.work_done_progress);
  CHECK_FALSE(params.capabilities.show_document);
  CHECK_FALSE(params.capabilities.markdown_hover);
  CHECK(params.process_id.value() == 12);
  CHECK(params.folders.at(0) == "/w");
}

}  // namespace
}  // namespace hlod::protocol
