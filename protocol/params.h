// Reads what clients send. A missing or mistyped field throws `RpcError` with `kInvalidParams`.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "protocol/capabilities.h"
#include "protocol/json_rpc.h"
#include "protocol/position.h"

namespace hlod::protocol {

struct InitializeParams {
  std::optional<int> process_id;
  std::vector<std::filesystem::path> folders;
  ClientCapabilities capabilities;
  Json options;
};

struct ContentChange {
  std::optional<Range> range;  // Absent for the whole text.
  std::string text;
};

const Json& Field(const Json& object, const char* key);
// Null when absent.
const Json& OptionalField(const Json& object, const char* key);
const std::string& StringField(const Json& object, const char* key);
const Json& ArrayField(const Json& object, const char* key);
int64_t IntegerField(const Json& object, const char* key);
// Moves the string out, since it may be a whole file.
std::string TakeString(Json& object, const char* key);

// `textDocument.uri`.
const std::string& DocumentUri(const Json& params);
Position ReadPosition(const Json& value);
// Ends that are the wrong way round are swapped.
Range ReadRange(const Json& value);
std::vector<ContentChange> TakeChanges(Json& params);
// The local ones of a `WorkspaceFolder[]`.
std::vector<std::filesystem::path> ReadFolders(const Json& folders);
InitializeParams ReadInitialize(const Json& params);

}  // namespace hlod::protocol
