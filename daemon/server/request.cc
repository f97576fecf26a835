#include "daemon/server/request.h"

#include <utility>

#include "analysis/diagnostics/cancellation.h"
#include "daemon/server/log.h"

namespace hlod::server {

Request::Request(protocol::Message message, std::shared_ptr<Transport> transport)
    : message_(std::move(message)), transport_(std::move(transport)) {}

void Request::AnswerWithText(std::string_view json) {
  std::string body = protocol::WriteResult(message_.id, json);
  if (!answered_.exchange(true)) transport_->Send(std::move(body));
}

void Request::Fail(protocol::ErrorCode code, std::string_view message) {
  if (!answered_.exchange(true)) transport_->Send(protocol::WriteError(message_.id, code, message));
}

void Request::Try(const std::function<void()>& step) {
  if (answered_) return;
  try {
    step();
  } catch (const protocol::RpcError& error) {
    Fail(error.code(), error.what());
  } catch (const Cancelled&) {
    Fail(protocol::ErrorCode::kContentModified, "the document has changed");
  } catch (const std::exception& error) {
    Log("internal error in " + method() + ": " + error.what());
    Fail(protocol::ErrorCode::kInternalError, error.what());
  }
}

void Refuse(const std::string& message) {
  throw protocol::RpcError(protocol::ErrorCode::kRequestFailed, message);
}

}  // namespace hlod::server
