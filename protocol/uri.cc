#include "protocol/uri.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

namespace hlod::protocol {

std::string EncodePath(std::string_view path) {
  std::string uri;
  for (char c : path) {
    if (llvm::isAlnum(c) || llvm::StringRef("/-._~").contains(c)) {
      uri += c;
    } else {
      uri += "%" + llvm::toHex(llvm::StringRef(&c, 1));
    }
  }
  return uri;
}

std::string UriOf(const std::filesystem::path& path) {
  return "file://" + EncodePath(path.native());
}

std::optional<std::filesystem::path> PathOf(std::string_view uri) {
  llvm::StringRef rest = uri;
  if (!rest.consume_front_insensitive("file:")) return std::nullopt;
  if (rest.consume_front("//")) rest.consume_front_insensitive("localhost");
  if (!rest.starts_with("/")) return std::nullopt;
  std::string path;
  while (!rest.empty()) {
    uint8_t byte = 0;
    if (rest.size() >= 3 && rest[0] == '%' && llvm::tryGetHexFromNibbles(rest[1], rest[2], byte)) {
      path += static_cast<char>(byte);
      rest = rest.drop_front(3);
    } else {
      path += rest.front();
      rest = rest.drop_front();
    }
  }
  return path;
}

}  // namespace hlod::protocol
