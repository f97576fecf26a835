// The editor, as a session talks to it unprompted.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string_view>

#include "daemon/server/transport.h"
#include "protocol/capabilities.h"
#include "protocol/json_rpc.h"

namespace hlod::server {

enum class MessageType : uint8_t { kError = 1, kWarning, kInfo };

// Used on its session's strand only.
class Client {
 public:
  Client(std::shared_ptr<Transport> transport, const protocol::ClientCapabilities& capabilities);

  const protocol::ClientCapabilities& capabilities() const { return capabilities_; }

  void Send(std::string body) { transport_->Send(std::move(body)); }
  void Notify(std::string_view method, const protocol::Json& params);
  void ShowMessage(MessageType type, std::string_view text);

  // `then` runs if the client answers with a result.
  using Continuation = std::function<void(const protocol::Json& result)>;
  void Call(std::string_view method, const protocol::Json& params, Continuation then = nullptr);
  void OnResponse(const protocol::Message& response);

 private:
  std::shared_ptr<Transport> transport_;
  protocol::ClientCapabilities capabilities_;
  int64_t last_id_ = 0;
  std::map<int64_t, Continuation> awaited_;
};

}  // namespace hlod::server
