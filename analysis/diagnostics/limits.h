// The stated limits on input. Past one, hlod refuses and names it.

#pragma once

#include <cstddef>

namespace hlod {

inline constexpr size_t kMaxFileBytes = size_t{512} << 20;
// Of tuple shapes, literals, nested operands, inline computations and backend configs.
inline constexpr int kMaxNesting = 128;
// Of computations that call each other. Engines may recurse over calls because of it.
inline constexpr int kMaxCallDepth = 1000;
inline constexpr int kMaxRank = 64;
// Devices in one sharding or one set of replica groups.
inline constexpr int kMaxDevices = 1 << 20;
// Modules in one file, between `// -----` lines.
inline constexpr size_t kMaxModules = 1000;
// Syntax and verifier diagnostics shown for one document.
inline constexpr size_t kMaxDiagnostics = 1000;

}  // namespace hlod
