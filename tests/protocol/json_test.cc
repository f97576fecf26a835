#include "protocol/json.h"

#include <random>

#include <doctest/doctest.h>

namespace hlod::protocol {
namespace {

TEST_CASE("token edits turn the old tokens into the new, in whole tokens") {
  std::mt19937 random(1);
  const auto some_tokens = [&] {
    SemanticTokens tokens{std::vector<uint32_t>(5 * (random() % 5))};
    for (uint32_t& number : tokens.data) number = random() % 8 == 0 ? 1 : 0;
    return tokens;
  };
  for (int round = 0; round < 300; ++round) {
    const SemanticTokens before = some_tokens();
    const SemanticTokens after = some_tokens();
    std::vector<uint32_t> data = before.data;
    const Json delta = Json::parse(WriteTokenDelta(before, after, 1));
    for (const Json& edit : delta["edits"]) {
      const int start = edit["start"];
      const int removed = edit["deleteCount"];
      const std::vector<uint32_t> added = edit["data"];
      CHECK(start % 5 + removed % 5 == 0);
      data.erase(data.begin() + start, data.begin() + start + removed);
      data.insert(data.begin() + start, added.begin(), added.end());
    }
    CHECK(data == after.data);
  }
}

TEST_CASE("a selection range links to the ranges around it") {
  const Json json = SelectionRange{{{{1, 2}, {1, 3}}, {{0, 0}, {4, 0}}}};
  CHECK(json["range"]["start"]["character"] == 2);
  CHECK(json["parent"]["range"]["end"]["line"] == 4);
  CHECK_FALSE(json["parent"].contains("parent"));
}

TEST_CASE("symbols are written as a tree, or flat with their container") {
  const std::vector<DocumentSymbol> symbols = {
      {.name = "main", .children = {{.name = "x\"", .range = {{1, 2}, {3, 4}}}}}, {.name = "next"}};
  const Json tree = Json::parse(WriteSymbols(symbols));
  CHECK(tree.size() == 2);
  CHECK(tree[0]["children"][0]["name"] == "x\"");
  CHECK(tree[0]["children"][0]["range"] == Json(symbols[0].children[0].range));

  const Json list = Json::parse(WriteFlatSymbols(symbols, "file:///a"));
  REQUIRE(list.size() == 3);
  CHECK(list[1]["containerName"] == "main");
  CHECK(list[1]["location"]["uri"] == "file:///a");
}

}  // namespace
}  // namespace hlod::protocol
