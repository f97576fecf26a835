#include "protocol/uri.h"

#include <doctest/doctest.h>

namespace hlod::protocol {
namespace {

TEST_CASE("a path survives its URI") {
  const std::filesystem::path path = "/a b/é(1)#%?.hlo";
  CHECK(UriOf(path) == "file:///a%20b/%C3%A9%281%29%23%25%3F.hlo");
  CHECK(PathOf(UriOf(path)).value() == path);
}

TEST_CASE("only local files have a path") {
  CHECK(PathOf("file://localhost/a%2fb%").value() == "/a/b%");
  CHECK(PathOf("file:/a").value() == "/a");
  CHECK_FALSE(PathOf("untitled:Untitled-1").has_value());
  CHECK_FALSE(PathOf("file://elsewhere/a").has_value());
}

}  // namespace
}  // namespace hlod::protocol
