// Feeds any bytes through framing, JSON-RPC and the readers of parameters.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "protocol/framing.h"
#include "protocol/json_rpc.h"
#include "protocol/params.h"
#include "protocol/uri.h"

namespace hlod::protocol {
namespace {

// Small, so that the fuzzer reaches the skipping of large messages.
constexpr size_t kLimit = 2000;

void Require(bool condition) {
  if (!condition) std::abort();
}

std::vector<Frame> ReadInPieces(std::string_view bytes, size_t piece) {
  FrameReader reader(kLimit);
  std::vector<Frame> frames;
  for (size_t start = 0; start < bytes.size(); start += piece) {
    for (Frame& frame : reader.Feed(bytes.substr(start, piece))) frames.push_back(std::move(frame));
  }
  return frames;
}

// Any other exception is a fault, and ends the run.
template <typename Read>
void MayRefuse(Read read) {
  try {
    read();
  } catch (const RpcError& error) {
    Require(error.code() == ErrorCode::kInvalidParams);
  }
}

void Handle(std::string_view body) {
  Message message = ParseMessage(body);
  MayRefuse([&] { ReadInitialize(message.params); });
  MayRefuse([&] { PathOf(DocumentUri(message.params)); });
  MayRefuse([&] { ReadPosition(Field(message.params, "position")); });
  MayRefuse([&] { TakeChanges(message.params); });

  const Message answer = ParseMessage(WriteError(message.id, message.error, body));
  Require(answer.kind == Message::Kind::kResponse && answer.failed && answer.id == message.id);
}

}  // namespace
}  // namespace hlod::protocol

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace protocol = hlod::protocol;
  if (size == 0) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::vector<protocol::Frame> frames = protocol::ReadInPieces(bytes, size);
  protocol::Require(frames == protocol::ReadInPieces(bytes, 1 + data[size - 1] % 16));
  for (const protocol::Frame& frame : frames) protocol::Handle(frame.text);
  // Few mutations keep a length right, so the bytes are also tried as a body, after any header.
  protocol::Handle(bytes.substr(std::min(bytes.find('{'), size)));
  return 0;
}
