// A request from the client, which is answered exactly once.

#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "daemon/server/transport.h"
#include "protocol/json_rpc.h"

namespace hlod::server {

// Thread-safe. The first answer is sent and later ones are dropped, so cancelling a request is
// just answering it early.
class Request {
 public:
  Request(protocol::Message message, std::shared_ptr<Transport> transport);

  const std::string& method() const { return message_.method; }
  const protocol::Json& params() const { return message_.params; }

  void Answer(const protocol::Json& result) { AnswerWithText(protocol::WriteJson(result)); }
  void AnswerWithText(std::string_view json);
  void Fail(protocol::ErrorCode code, std::string_view message);
  // Runs `step` unless the request has been answered. An exception from it fails the request.
  void Try(const std::function<void()>& step);

 private:
  const protocol::Message message_;
  const std::shared_ptr<Transport> transport_;
  std::atomic<bool> answered_ = false;
};

// Fails the request being served, with a message for the user.
[[noreturn]] void Refuse(const std::string& message);

template <typename T>
T ValueOrRefuse(absl::StatusOr<T> result) {
  if (!result.ok()) Refuse(std::string(result.status().message()));
  return *std::move(result);
}

}  // namespace hlod::server
