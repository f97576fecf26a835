#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "tests/support/run_hlod.h"

namespace hlod::test {
namespace {

std::string NegationOfRows(int rows, const char* name = "n") {
  return absl::StrFormat(
      "HloModule m, is_scheduled=true\nENTRY e {\n  p = f32[%d,4096] parameter(0)\n"
      "  ROOT %s = f32[%d,4096] negate(p), metadata={op_name=\"f/neg\\033[2J\"}\n}\n",
      rows, name, rows);
}

TEST_CASE("diff shows the totals and the kernel that changed, as text and as JSON") {
  const TempFolder folder;
  const std::string old = folder.Write("old.hlo", NegationOfRows(4096));
  const HlodRun text = RunHlod({"diff", old, "-"}, NegationOfRows(8192));
  CHECK(text.status == 0);
  CHECK(Mentions(text.out, "128 MiB  256 MiB  +100.0%"));
  CHECK(Mentions(text.out, "0 kernels added, 0 removed, 1 changed, 0 the same"));
  CHECK_FALSE(Mentions(text.out, "\033"));

  const auto json = nlohmann::json::parse(
      RunHlod({"diff", "--format", "json", old, "-"}, NegationOfRows(8192)).out);
  CHECK(json["changes"][0]["kind"] == "changed");
  CHECK(json["changes"][0]["delta_bytes"] == 128 << 20);
  CHECK(json["changes"][0]["new"][0]["line"] == 4);
}

TEST_CASE("diff --fail-above fails only growth past the limit") {
  const TempFolder folder;
  const std::string old = folder.Write("old.hlo", NegationOfRows(4000));
  const auto status = [&](const char* percent, const std::string& text) {
    return RunHlod({"diff", old, "-", "--fail-above", percent}, text).status;
  };
  CHECK(status("5%", NegationOfRows(4400)) == 1);
  CHECK(status("15", NegationOfRows(4400)) == 0);
  CHECK(status("0", NegationOfRows(4000, "renamed")) == 0);
  CHECK(status("0", NegationOfRows(2000)) == 0);
  for (const char* percent : {"", "%", "-1", "nan", "five"}) {
    CHECK(status(percent, NegationOfRows(4000)) == 2);
  }
}

TEST_CASE("diff of a folder names the passes that changed the cost") {
  const TempFolder folder;
  folder.Write("module_0001.m.0000.p.after_first.before_idle.txt", NegationOfRows(4096));
  folder.Write("module_0001.m.0001.p.after_idle.before_shrink.txt", NegationOfRows(4096, "n.1"));
  folder.Write("module_0001.m.0002.p.after_shrink.before_end.txt", NegationOfRows(1024));
  const std::string out = RunHlod({"diff", folder.path()}).out;
  CHECK(Mentions(out, "0002  shrink"));
  CHECK_FALSE(Mentions(out, "0001  idle"));
  CHECK(Mentions(out, "3 versions, of which 1 left the cost as it was"));
}

TEST_CASE("diff says what it lacks") {
  const TempFolder folder;
  const std::string file = folder.Write("a.hlo", NegationOfRows(8));
  CHECK(RunHlod({"diff"}).status == 2);
  CHECK(Mentions(RunHlod({"diff", file}).err, "is one file"));
  CHECK(Mentions(RunHlod({"diff", folder.path()}).err, "xla_dump_hlo_pass_re"));
  CHECK(RunHlod({"diff", file, folder.path() / "missing"}).status == 2);
}

}  // namespace
}  // namespace hlod::test
