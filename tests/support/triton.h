// Writes modules of one Triton fusion for tests.

#pragma once

#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

namespace hlod::test {

// `tiles` is "4,32", or "4,32;4" for two outputs.
inline std::string BlockConfig(const std::string& tiles,
                               const std::string& launch = "num_warps:4,num_ctas:1,num_stages:1",
                               const std::string& kind = "__triton") {
  const std::vector<std::string> outputs = absl::StrSplit(tiles, ';');
  return absl::StrFormat(
      "{fusion_backend_config:{kind:\"%s\",block_level_fusion_config:"
      "{output_tiles:[{sizes:[%s]}],%s}}}",
      kind, absl::StrJoin(outputs, "]},{sizes:["), launch);
}

// `%fusion`, whose body is `lines` with the last as its root. Parameters come in their order, and
// shapes have no spaces. The body may call `add`.
inline std::string TritonModule(const std::vector<std::string>& lines, const std::string& config) {
  std::string body;
  std::string parameters;
  std::vector<std::string> operands;
  std::string shape;
  for (const std::string& line : lines) {
    const std::vector<std::string> words = absl::StrSplit(line, ' ');
    shape = words[2];
    body += (&line == &lines.back() ? "  ROOT " : "  ") + line + "\n";
    if (!words[3].starts_with("parameter")) continue;
    operands.push_back(absl::StrFormat("arg%d", operands.size()));
    parameters += absl::StrFormat("  %s = %s %s\n", operands.back(), shape, words[3]);
  }
  return absl::StrFormat(
      "add {\n  lhs = f32[] parameter(0)\n  rhs = f32[] parameter(1)\n"
      "  ROOT sum = f32[] add(lhs, rhs)\n}\nbody {\n%s}\nENTRY main {\n%s"
      "  ROOT fusion = %s fusion(%s), kind=kCustom, calls=body, backend_config=%s\n}\n",
      body, parameters, shape, absl::StrJoin(operands, ", "), config);
}

// x minus the sums of its rows.
inline std::vector<std::string> Centering(int64_t rows, int64_t columns) {
  const std::string shape = absl::StrFormat("f32[%d,%d]", rows, columns);
  return {"x = " + shape + " parameter(0)", "zero = f32[] constant(0)",
          absl::StrFormat("sums = f32[%d] reduce(x, zero), dimensions={1}, to_apply=add", rows),
          "spread = " + shape + " broadcast(sums), dimensions={0}",
          "centered = " + shape + " subtract(x, spread)"};
}

// A product of square matrices. An empty `k` leaves the dot without a config.
inline std::vector<std::string> MatrixProduct(const std::string& type, int64_t size,
                                              const std::string& k) {
  const std::string shape = absl::StrFormat("%s[%d,%d]", type, size, size);
  return {"a = " + shape + " parameter(0)", "b = " + shape + " parameter(1)",
          "dot = " + shape + " dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}" +
              (k.empty() ? "" : ", backend_config={sizes:[" + k + "]}")};
}

}  // namespace hlod::test
