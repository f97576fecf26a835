// What a dump's name and neighbours tell about it.

#pragma once

#include <filesystem>

#include "analysis/options.h"

namespace hlod::workspace {

// Sets `file_name`, `dump_target` and `fusion_log`. A neighbour that cannot be read is passed over.
void DescribeDump(const std::filesystem::path& document, Options& options);

}  // namespace hlod::workspace
