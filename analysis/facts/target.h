// The device and the backend that a module is analysed for.

#pragma once

#include <memory>
#include <string>

#include "analysis/facts/module_facts.h"
#include "analysis/target/device.h"

namespace hlod {

enum class TargetSource : uint8_t {
  kChosen,        // By a flag or a setting.
  kDetected,      // From the dump's target config; or the CPU, from a CPU dump.
  kArchitecture,  // The dump's name gives the architecture, and the card is assumed.
  kAssumed,
};

struct Target {
  bool assumed() const { return source >= TargetSource::kArchitecture; }
  // "H100 SXM", "H100 SXM (assumed)", "TPU". It may hold text from a file: escape it.
  std::string Label() const;

  // Never null. It has the settings for the CPU, `gpus_per_node` and `nic_gb_per_s` applied.
  std::shared_ptr<const target::Device> device;
  TargetSource source = TargetSource::kAssumed;
  // That of a chosen or detected device, and otherwise the text's. When it is `kUnknown`, times are
  // for an assumed H100 while the fusion rules are XLA:CPU's.
  Backend backend = Backend::kUnknown;
  // False for a TPU dump with no chosen device: `device` is then a placeholder, and has no times.
  bool has_times = true;
};

// Quick, and never cancelled.
const Target& TargetOf(const ModuleFacts& facts);

}  // namespace hlod
