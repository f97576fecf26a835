#include "daemon/server/client.h"

#include <utility>

namespace hlod::server {

Client::Client(std::shared_ptr<Transport> transport,
               const protocol::ClientCapabilities& capabilities)
    : transport_(std::move(transport)), capabilities_(capabilities) {}

void Client::Notify(std::string_view method, const protocol::Json& params) {
  Send(protocol::WriteNotification(method, params));
}

void Client::ShowMessage(MessageType type, std::string_view text) {
  Notify("window/showMessage", {{"type", type}, {"message", text}});
}

void Client::Call(std::string_view method, const protocol::Json& params, Continuation then) {
  // A client that never answers must not make the table grow.
  constexpr size_t kMostAwaited = 1000;
  ++last_id_;
  if (then) awaited_.emplace(last_id_, std::move(then));
  if (awaited_.size() > kMostAwaited) awaited_.erase(awaited_.begin());
  Send(protocol::WriteRequest(last_id_, method, params));
}

void Client::OnResponse(const protocol::Message& response) {
  if (!response.id.is_number_integer()) return;
  const auto entry = awaited_.extract(response.id.get<int64_t>());
  if (entry && !response.failed) entry.mapped()(response.params);
}

}  // namespace hlod::server
