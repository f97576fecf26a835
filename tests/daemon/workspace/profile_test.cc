#include "daemon/workspace/profile.h"

#include <doctest/doctest.h>

#include "tests/support/temp_folder.h"

namespace hlod::workspace {
namespace {

constexpr const char* kSmallTrace = R"({"metadata": {"a": {}}, "traceEvents": [
  {"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "/device:GPU:0"}},
  {"ph": "X", "pid": 1, "ts": 9, "dur": 2.5, "name": "late", "args": {"hlo_module": "m",
   "hlo_op": "f.1", "program_id": "4", "kernel_details": "regs:16 grid:2,66,1 block:384,1,1"}},
  {"ph": "X", "pid": 1, "ts": 1, "dur": 1, "name": "MemcpyD2D",
   "args": {"memcpy_details": "kind_src:device num_bytes:64 async:1"}},
  {"ph": "X", "pid": 1, "ts": 9, "dur": 2.5, "name": "derived", "args": {"hlo_module": "m"}},
  {"ph": "X", "pid": 1, "ts": "x", "name": 7, "args": {"kernel_details": "grid:1"}},
  {"ph": "X", "pid": 2, "ts": 0, "dur": 1, "name": "other", "args": {"kernel_details": "grid:1"}},
  {"args": 7}, {}]})";

TEST_CASE("a profile is what ran on the first GPU, in order") {
  const Profile profile = ParseProfile(kSmallTrace).value();
  CHECK(profile.devices == 2);
  REQUIRE(profile.events.size() == 2);
  CHECK(profile.events[0].copied_bytes == 64);
  const ProfileEvent& kernel = profile.events[1];
  CHECK(kernel.op == "f.1");
  CHECK(kernel.program == 4);
  CHECK(kernel.duration_us == 2.5);
  CHECK(kernel.blocks == 132);
  CHECK(kernel.threads_per_block == 384);
}

TEST_CASE("what is not a whole trace with GPU kernels is refused") {
  const std::string trace = kSmallTrace;
  for (const std::string& text :
       {std::string(), std::string("[]"), trace.substr(0, trace.size() - 3),
        std::string(100000, '['), std::string(R"({"traceEvents": []})")}) {
    CHECK_FALSE(ParseProfile(text).ok());
  }
}

TEST_CASE("in a folder, the nearest trace is read") {
  const test::TempFolder folder;
  CHECK(ReadProfile(folder.path()).status().code() == absl::StatusCode::kNotFound);
  folder.Write("profile/host.trace.json", kSmallTrace);
  folder.Write("variant/profile/host.trace.json", "newer, but of another run");
  CHECK(ReadProfile(folder.path()).ok());
}

}  // namespace
}  // namespace hlod::workspace
