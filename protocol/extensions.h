// The results of hlod's own methods. `docs/protocol.md` describes them.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/position.h"

namespace hlod::protocol {

// `hlod/status`.
struct DocumentStatus {
  std::string target;       // A device's id; empty when no device applies.
  std::string target_name;  // As users read it.
  bool assumed = false;     // Neither chosen nor detected.
  std::string stage;
  std::string backend;  // "cpu", "gpu", "tpu" or "unknown".
  std::optional<double> time_us;
  std::string summary;  // One line, for a tooltip.
};

// `hlod/targets`.
struct TargetDescription {
  std::string id;
  std::string name;
};

// `hlod/extract`.
struct ExtractedModule {
  std::string name;  // Of the instruction.
  std::string text;
};

// `hlod/sourceLocations`.
struct SourceLocation {
  std::string path;  // As the dump has it.
  int line = 0;      // From 1, as the dump has it.
  std::string function;
  std::optional<Location> location;  // Unless the file is not on this machine.
};

struct KernelCost {
  std::string name;
  Location location;
  double time_us = 0;  // Of all its executions.
};

// `hlod/sourceCosts`.
struct SourceLineCost {
  Location location;
  double time_us = 0;
  double share = 0;
  std::string label;
  std::vector<KernelCost> kernels;  // Slowest first.
};

}  // namespace hlod::protocol
