#include "protocol/json_rpc.h"

#include <string>

#include <doctest/doctest.h>

namespace hlod::protocol {
namespace {

TEST_CASE("messages are told apart by their members") {
  using enum Message::Kind;
  CHECK(ParseMessage(R"({"id":0,"method":"m"})").kind == kRequest);
  CHECK(ParseMessage(R"({"method":"m","params":[]})").kind == kNotification);
  CHECK(ParseMessage(R"({"id":"a","result":null})").kind == kResponse);
  CHECK_FALSE(ParseMessage(R"({"id":"a","result":null})").failed);
  CHECK(ParseMessage(R"({"id":1,"error":{}})").failed);
  for (const char* body : {"7", "[]", "{}", R"({"method":5})", R"({"id":[],"method":"m"})"}) {
    CAPTURE(body);
    CHECK(ParseMessage(body).kind == kInvalid);
    CHECK(ParseMessage(body).error == ErrorCode::kInvalidRequest);
  }
}

TEST_CASE("what is not JSON in UTF-8 is a parse error") {
  for (const char* body : {"", "{", "{\"method\":\"\xff\"}", "{} x"}) {
    CHECK(ParseMessage(body).error == ErrorCode::kParseError);
  }
}

TEST_CASE("nesting is limited, but brackets in strings do not nest") {
  const auto with_params = [](const std::string& params) {
    return ParseMessage(R"({"method":"m","params":)" + params + "}");
  };
  const auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  CHECK(with_params(nested(kMaxJsonNesting - 1)).method == "m");
  CHECK(with_params(nested(kMaxJsonNesting)).problem.ends_with("the limit of 128"));
  CHECK(with_params(R"("\")" + std::string(1000, '[') + "\"").method == "m");
}

TEST_CASE("text cut inside a character is still written as JSON") {
  CHECK(Json::parse(WriteJson("a\xc3")) == "a\xEF\xBF\xBD");
}

TEST_CASE("a request without parameters has no params member") {
  CHECK_FALSE(Json::parse(WriteRequest(1, "m", nullptr)).contains("params"));
}

}  // namespace
}  // namespace hlod::protocol
