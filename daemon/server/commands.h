// `workspace/executeCommand`: code actions that end by showing the user a file.

#pragma once

#include <string>

#include "daemon/server/document.h"
#include "protocol/position.h"

namespace hlod::server {

// Does the command's work, and returns the place to show. Throws `RpcError` when it cannot.
protocol::Location RunCommand(const std::string& command, const DocumentView& document,
                              protocol::Position position);

// Opens the place in the editor, or names it to a client that cannot.
void ShowLocation(Client& client, const protocol::Location& location);

}  // namespace hlod::server
