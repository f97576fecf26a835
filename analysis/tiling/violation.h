// A broken tile rule, worded without names or positions so that equal kernels can share it.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "analysis/diagnostics/rule.h"

namespace hlod::tiling {

class KernelGraph;

// The part of the text that is at fault.
struct ConfigPlace {
  enum class Field : uint8_t {
    kKernel,      // The fusion as a whole.
    kOutputTile,  // `index` is the output; `dimension` the size, or -1 for all of them.
    kContracted,  // `index` is the dot.
    kNumWarps,
    kNumCtas,
    kNumStages,
    kTma,
    kUnknownWord,  // `index` is that of an `UnknownWord`.
  };

  Field field = Field::kKernel;
  int index = 0;
  int dimension = -1;
};

// In `message` and `note`, this stands for the name of the violation's node.
inline constexpr std::string_view kNodeName = "\x01";

struct Violation {
  Rule rule;
  ConfigPlace place;
  std::string message;
  int node = -1;          // The `KernelGraph` node where the rule breaks, if there is one.
  std::string note;       // What to say at that node.
  bool implied = false;   // It follows from another violation, which is the one to show.
  bool hopeless = false;  // No configuration avoids it.
  bool doubtful = false;  // It may be right for a newer XLA, so it is only a note.
};

// Whether breaking `rule` makes a configuration invalid, rather than slow or doubtful.
bool Invalidates(Rule rule);
// Whether `rule` names a tile that is valid but expected to be slow.
bool IsAboutSpeed(Rule rule);

// `text` with the name of `node` filled in.
std::string WithNodeName(const std::string& text, const KernelGraph& graph, int node);

}  // namespace hlod::tiling
