// `file:` URIs, as LSP names documents.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace hlod::protocol {

// Percent-encodes everything but unreserved characters and slashes.
std::string EncodePath(std::string_view path);

// `path` must be absolute.
std::string UriOf(const std::filesystem::path& path);

// Nothing for another scheme, such as `untitled:`, or for a file on another host.
std::optional<std::filesystem::path> PathOf(std::string_view uri);

}  // namespace hlod::protocol
