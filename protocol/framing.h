// LSP's base protocol: a `Content-Length` header, a blank line, and that many bytes.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hlod::protocol {

inline constexpr size_t kMaxHeaderBytes = size_t{8} << 10;
inline constexpr size_t kMaxMessageBytes = size_t{1} << 30;

struct Frame {
  enum class Kind : uint8_t {
    kMessage,  // `text` is the body.
    kSkipped,  // The body is too large and is passed over. `text` says so.
    kBroken,   // Where the next message starts is unknown, so nothing follows. `text` says why.
  };
  Kind kind = Kind::kMessage;
  std::string text;

  friend bool operator==(const Frame&, const Frame&) = default;
};

// Cuts a stream into messages. The result does not depend on how the stream was split into pieces.
// Memory follows the bytes that arrived, not the length that a header promises.
class FrameReader {
 public:
  explicit FrameReader(size_t max_message_bytes = kMaxMessageBytes)
      : max_message_bytes_(max_message_bytes) {}

  // The frames that these bytes complete.
  std::vector<Frame> Feed(std::string_view bytes);

 private:
  enum class State : uint8_t { kHeader, kBody, kSkipping, kBroken };

  void ReadHeader(std::string_view& bytes, std::vector<Frame>& frames);
  void ReadBody(std::string_view& bytes, std::vector<Frame>& frames);
  void Break(std::string why, std::vector<Frame>& frames);

  size_t max_message_bytes_;
  State state_ = State::kHeader;
  std::string buffer_;
  uint64_t missing_ = 0;  // Of the body.
};

std::string HeaderFor(std::string_view body);

}  // namespace hlod::protocol
