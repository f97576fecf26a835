#include "daemon/server/document.h"

#include <doctest/doctest.h>

#include "analysis/diagnostics/limits.h"
#include "tests/daemon/server/fake_editor.h"

namespace hlod::server {
namespace {

TEST_CASE("a document past the size limit says so, until its whole text is sent again") {
  Document document("untitled:a", std::string(kMaxFileBytes + 1, ' '), {},
                    std::make_shared<DocumentSettings>(), {});
  document.Change({{{.range = protocol::Range(), .text = kSmallModule}}});
  REQUIRE(document.View().diagnostics->size() == 1);
  CHECK(IdOf(document.View().diagnostics->front().rule) == "limit-exceeded");

  document.Change({{{.text = kSmallModule}}});
  CHECK(document.View().diagnostics->empty());
  CHECK(document.snapshot()->modules().size() == 1);
}

}  // namespace
}  // namespace hlod::server
