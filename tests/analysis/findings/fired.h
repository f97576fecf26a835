// Runs the performance rules on a small module and tells where one of them fires.

#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <absl/strings/str_replace.h>

#include "analysis/facts/findings.h"
#include "analysis/target/device.h"
#include "tests/support/hlo.h"

namespace hlod::test {

// In the text, `BIG` is a 64 MiB matrix, `OPAQUE` the target of an unknown custom call, and `sum`
// adds two f32.
inline Hlo Compiled(const std::string& text, std::string_view device = "h100-sxm",
                    const std::string& header = "is_scheduled=true") {
  Options options;
  options.target = target::FindDevice(device);
  return Hlo("HloModule m, " + header +
                 "\nsum { l = f32[] parameter(0)  r = f32[] parameter(1)  ROOT s = add(l, r) }\n" +
                 absl::StrReplaceAll(
                     text, {{"BIG", "f32[4096,4096]"}, {"OPAQUE", "custom_call_target=\"t\""}}),
             std::move(options));
}

// "warning at name" for each diagnostic of the rule; empty when it keeps quiet.
inline std::string Fired(std::string_view rule, const Hlo& hlo) {
  std::string places;
  for (const Diagnostic& diagnostic : FindingsOf(hlo.facts())) {
    if (diagnostic.rule != FindRule(rule).value()) continue;
    places += (places.empty() ? "" : ", ") + std::string(NameOf(diagnostic.severity)) + " at " +
              hlo.snapshot().text().Read(diagnostic.span);
  }
  return places;
}

inline std::string Fired(std::string_view rule, const std::string& text) {
  return Fired(rule, Compiled(text));
}

// A module whose entry runs `body` `trips` times. The body makes `next` from `x`, of `shape`.
inline std::string LoopOver(const std::string& shape, const std::string& body, int trips,
                            const std::string& loop_attributes = "") {
  return absl::StrReplaceAll(R"(
    cond { s = (s32[], SHAPE) parameter(0)  ROOT more = pred[] constant(true) }
    body { s = (s32[], SHAPE) parameter(0)
      i = get-tuple-element(s), index=0  x = get-tuple-element(s), index=1
      BODY
      ROOT t = tuple(i, next) }
    ENTRY e { start = (s32[], SHAPE) parameter(0)
      ROOT w = while(start), condition=cond, body=body,
        backend_config={"known_trip_count":{"n":"TRIPS"}}MORE })",
                             {{"SHAPE", shape},
                              {"BODY", body},
                              {"TRIPS", std::to_string(trips)},
                              {"MORE", loop_attributes}});
}

// A module whose entry is the fusion `f` of `body`, which reads `x` of `shape`.
inline std::string FusionOver(const std::string& shape, const std::string& body,
                              const std::string& kind = "kLoop") {
  const bool reduces = body.find("zero") != std::string::npos;
  const std::string members = "{ x = " + shape + " parameter(0)\n" +
                              (reduces ? "zero = f32[] constant(0)\n" : "") + body + " }\n";
  const Hlo unfused = Compiled("ENTRY e " + members);
  const Shape& result = unfused.module().Root(unfused.module().entry().id).shape();
  return "body " + members + "ENTRY e { p = " + shape +
         " parameter(0)\n ROOT f = " + ToStringWithLayout(result) + " fusion(p), kind=" + kind +
         ", calls=body }";
}

}  // namespace hlod::test
