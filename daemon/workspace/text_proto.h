// Parses XLA's text protos into messages that declare only the fields that hlod reads.

#pragma once

#include <string>

#include <absl/status/status.h>

namespace google::protobuf {
class Message;
}

namespace hlod::workspace {

// Unknown fields are skipped. The error is the first one, with its line.
absl::Status ParseTextProto(const std::string& text, google::protobuf::Message& message);

}  // namespace hlod::workspace
