#include "protocol/framing.h"

#include <string>

#include <doctest/doctest.h>

namespace hlod::protocol {
namespace {

std::string Framed(const std::string& body) {
  return HeaderFor(body) + body;
}

Frame MessageFrame(const std::string& body) {
  return {Frame::Kind::kMessage, body};
}

TEST_CASE("frames do not depend on where the stream is cut") {
  const std::string stream = Framed("{}") + Framed("") + Framed("\"é\r\n\r\n\"");
  const std::vector<Frame> expected = {MessageFrame("{}"), MessageFrame(""),
                                       MessageFrame("\"é\r\n\r\n\"")};
  for (size_t cut = 0; cut <= stream.size(); ++cut) {
    FrameReader reader;
    std::vector<Frame> frames = reader.Feed(stream.substr(0, cut));
    for (const Frame& frame : reader.Feed(stream.substr(cut))) frames.push_back(frame);
    CHECK(frames == expected);
  }
}

TEST_CASE("other headers, and the case of a header's name, do not matter") {
  const auto frames = FrameReader().Feed("Content-Type: x\r\ncontent-length:  1 \r\nA: b\r\n\r\n7");
  CHECK(frames == std::vector{MessageFrame("7")});
}

TEST_CASE("a header without a usable length ends the stream") {
  for (const std::string length : {"", "abc", "-1", "0x10", "1000000000000000000000000000000"}) {
    CAPTURE(length);
    const auto frames = FrameReader().Feed("Content-Length: " + length + "\r\n\r\n" + Framed("{}"));
    REQUIRE(frames.size() == 1);
    CHECK(frames[0].kind == Frame::Kind::kBroken);
  }
}

TEST_CASE("a header that never ends is refused at the limit") {
  const auto frames = FrameReader().Feed(std::string(kMaxHeaderBytes + 1, 'x'));
  REQUIRE(frames.size() == 1);
  CHECK(frames[0].text == "a header is longer than the limit of 8192 bytes");
}

TEST_CASE("a message past the limit is refused before its body, and the next one is read") {
  FrameReader reader(4);
  const Frame refusal = {Frame::Kind::kSkipped,
                         "a message of 5 bytes is larger than the limit of 4 bytes"};
  CHECK(reader.Feed(HeaderFor("12345")) == std::vector{refusal});
  CHECK(reader.Feed("12345" + Framed("1234")) == std::vector{MessageFrame("1234")});
}

}  // namespace
}  // namespace hlod::protocol
