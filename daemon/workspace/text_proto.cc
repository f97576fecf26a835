// Protobuf's parser, made lenient, bounded and quiet.

#include "daemon/workspace/text_proto.h"

#include <absl/strings/str_format.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include "analysis/diagnostics/limits.h"

namespace hlod::workspace {
namespace {

// Keeps the first error, and keeps protobuf from logging each field that it skips.
struct FirstProtoError : google::protobuf::io::ErrorCollector {
  void AddError(int line, int /*column*/, const std::string& message) override {
    if (text.empty()) text = absl::StrFormat("line %d: %s", line + 1, message);
  }

  std::string text;
};

}  // namespace

absl::Status ParseTextProto(const std::string& text, google::protobuf::Message& message) {
  FirstProtoError error;
  google::protobuf::TextFormat::Parser parser;
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxNesting);
  parser.RecordErrorsTo(&error);
  if (parser.ParseFromString(text, &message)) return absl::OkStatus();
  return absl::InvalidArgumentError(error.text);
}

}  // namespace hlod::workspace
