#include <sstream>

#include <nlohmann/json.hpp>
#include <zlib.h>

#include "tests/support/run_hlod.h"

namespace hlod::test {
namespace {

constexpr char kCleanModule[] = "HloModule m\nENTRY e {\n  a = f32[2] parameter(0)\n}\n";
constexpr char kFaultyModule[] =
    "ENTRY e {\n  a = f32[2] parameter(0)\n  /* é */ b = f32[2] abs(c)\n}\n";

TEST_CASE("check prints errors as a compiler does") {
  const HlodRun run = RunHlod({"check", "-"}, kFaultyModule);
  CHECK(run.status == 1);
  CHECK(run.out.starts_with("<stdin>:3:26: error: no instruction named 'c' is defined above"));
  CHECK(Mentions(run.out,
                 "    3 |   /* é */ b = f32[2] abs(c)\n      |                          ^\n"));
  CHECK(RunHlod({"check", "-"}, kCleanModule).status == 0);
}

TEST_CASE("each kind of bad file has its message and its status") {
  TempFolder folder;
  folder.Write("empty.hlo", "");
  folder.Write("cut.hlo", std::string(kCleanModule, 30));
  folder.Write("binary.hlo", std::string("\n\x05jit\0", 6));
  folder.Write("cut.hlo.gz", std::string("\x1F\x8B\x08\0\0\0\0\0\0\3\xF3\xC8", 12));
  const std::tuple<const char*, int, const char*> cases[] = {{"empty.hlo", 1, "is empty"},
                                                             {"cut.hlo", 1, "expected"},
                                                             {"binary.hlo", 2, "binary file"},
                                                             {"missing.hlo", 2, "No such file"},
                                                             {"cut.hlo.gz", 2, "gzip"}};
  for (const auto& [name, status, message] : cases) {
    for (const char* command : {"check", "cost", "analyze"}) {
      const HlodRun run = RunHlod({command, folder.path() / name});
      INFO(std::string(command), " ", std::string(name), ": ", run.out, run.err);
      CHECK(run.status == status);
      CHECK(Mentions(run.out + run.err, message));
    }
  }
}

TEST_CASE("mistakes of usage exit with 2") {
  CHECK(RunHlod({}).status == 2);
  CHECK(RunHlod({"check"}).status == 2);
  CHECK(RunHlod({"check", "--format", "xml", "-"}).status == 2);
  CHECK(RunHlod({"check", "--gpus-per-node", "0", "-"}).status == 2);
  CHECK(Mentions(RunHlod({"check", "--target", "h999", "-"}).err, "h100-sxm"));
  CHECK(RunHlod({"--version"}).out.starts_with("hlod "));
  CHECK(Mentions(RunHlod({"--help"}).out, "analyze"));
}

TEST_CASE("analyze answers each file in argument order, whatever the others hold") {
  TempFolder folder;
  folder.Write("zu früh.hlo", kFaultyModule);
  const std::string packed = folder.path() / "a.hlo.gz";
  gzFile file = gzopen(packed.c_str(), "wb");
  gzputs(file, kCleanModule);
  gzclose(file);
  const HlodRun run = RunHlod({"analyze", folder.path() / "zu früh.hlo", "missing", packed});
  CHECK(run.status == 2);
  std::istringstream lines(run.out);
  nlohmann::json faulty;
  nlohmann::json missing;
  nlohmann::json clean;
  lines >> faulty >> missing >> clean;
  CHECK(faulty["diagnostics"][0]["code"] == "undefined-name");
  CHECK(missing.contains("error"));
  CHECK(clean["module"] == "m");
  CHECK(clean["instructions"][0]["line"] == 3);
}

TEST_CASE("a folder's modules are checked and its other files skipped") {
  TempFolder folder;
  folder.Write("module_0001.f.before_optimizations.txt", kCleanModule);
  folder.Write("module_0001.f.after_optimizations.txt", kCleanModule);
  folder.Write("module_0001.f.after_optimizations-buffer-assignment.txt", "BufferAssignment:\n");
  const HlodRun run = RunHlod({"check", "--format", "json", folder.path()});
  CHECK(run.status == 0);
  CHECK(std::ranges::count(run.out, '\n') == 2);
  CHECK(RunHlod({"check", TempFolder().path()}).status == 2);
}

TEST_CASE("warnings fail a check only when asked to") {
  const std::string text =
      "ENTRY e {\n a = f32[4] parameter(0)\n b = f32[2,2]{1,1} reshape(a)\n c = f32[4] "
      "reshape(b)\n}";
  CHECK(RunHlod({"check", "-"}, text).status == 0);
  CHECK(RunHlod({"check", "--fail-on", "warning", "-"}, text).status == 1);
}

TEST_CASE("escape codes in a dump do not reach the terminal") {
  const HlodRun run = RunHlod({"check", "-"}, "HloModule m\nENTRY e {\n a = f32[] \x1B[2J\n}\n");
  CHECK(Mentions(run.out, "\\x1B"));
  CHECK(!Mentions(run.out, "\x1B"));
}

}  // namespace
}  // namespace hlod::test
