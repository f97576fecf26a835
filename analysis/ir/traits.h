// Tells from a module's text and file name how far it was compiled, and for what.

#pragma once

#include <string_view>

#include "analysis/diagnostics/rule.h"
#include "analysis/ir/module.h"

namespace hlod {

struct ModuleTraits {
  Stage stage = Stage::kUnoptimized;
  Backend backend = Backend::kUnknown;
  bool rocm = false;  // A GPU dump for AMD.
};

ModuleTraits DetectTraits(const Module& module, std::string_view file_name);

}  // namespace hlod
