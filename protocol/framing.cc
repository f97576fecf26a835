#include "protocol/framing.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <absl/strings/str_format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

namespace hlod::protocol {
namespace {

std::optional<uint64_t> ContentLengthIn(llvm::StringRef header) {
  for (llvm::StringRef line : llvm::split(header, "\r\n")) {
    const auto [name, value] = line.split(':');
    if (!name.trim().equals_insensitive("Content-Length")) continue;
    uint64_t length = 0;
    if (!llvm::to_integer(value.trim(), length, 10)) return std::nullopt;
    return length;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Frame> FrameReader::Feed(std::string_view bytes) {
  std::vector<Frame> frames;
  while (!bytes.empty() && state_ != State::kBroken) {
    if (state_ == State::kHeader) ReadHeader(bytes, frames);
    // Not an `else`: an empty body is complete as soon as its header is.
    if (state_ == State::kBody || state_ == State::kSkipping) ReadBody(bytes, frames);
  }
  return frames;
}

void FrameReader::ReadHeader(std::string_view& bytes, std::vector<Frame>& frames) {
  while (!buffer_.ends_with("\r\n\r\n")) {
    if (buffer_.size() == kMaxHeaderBytes) {
      Break(absl::StrFormat("a header is longer than the limit of %d bytes", kMaxHeaderBytes),
            frames);
      return;
    }
    if (bytes.empty()) return;
    buffer_ += bytes.front();
    bytes.remove_prefix(1);
  }
  const std::optional<uint64_t> length = ContentLengthIn(buffer_);
  if (!length) {
    Break("a header has no valid Content-Length", frames);
    return;
  }
  buffer_.clear();
  missing_ = *length;
  state_ = missing_ > max_message_bytes_ ? State::kSkipping : State::kBody;
  if (state_ == State::kSkipping) {
    frames.push_back({Frame::Kind::kSkipped,
                      absl::StrFormat("a message of %d bytes is larger than the limit of %d bytes",
                                      missing_, max_message_bytes_)});
  }
}

void FrameReader::ReadBody(std::string_view& bytes, std::vector<Frame>& frames) {
  const size_t taken = std::min<uint64_t>(missing_, bytes.size());
  if (state_ == State::kBody) buffer_ += bytes.substr(0, taken);
  bytes.remove_prefix(taken);
  missing_ -= taken;
  if (missing_ > 0) return;
  if (state_ == State::kBody) frames.push_back({Frame::Kind::kMessage, std::exchange(buffer_, {})});
  state_ = State::kHeader;
}

void FrameReader::Break(std::string why, std::vector<Frame>& frames) {
  state_ = State::kBroken;
  frames.push_back({Frame::Kind::kBroken, std::move(why)});
}

std::string HeaderFor(std::string_view body) {
  return absl::StrFormat("Content-Length: %d\r\n\r\n", body.size());
}

}  // namespace hlod::protocol
