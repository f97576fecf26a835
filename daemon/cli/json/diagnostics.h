// Diagnostics in hlod's own JSON and in SARIF 2.1.0.

#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "daemon/cli/command.h"

namespace hlod::cli {

// The start of a file's line of JSON: "schema" and "file".
nlohmann::json FileJson(const std::string& path);
nlohmann::json DiagnosticsJson(const SourceText& text, const Diagnostics& diagnostics);
// One line. Bytes that are not UTF-8 become U+FFFD.
std::string JsonLine(const nlohmann::json& value);

nlohmann::json SarifResults(const Input& input, const Diagnostics& diagnostics);
// `failures` are messages about files that could not be read.
nlohmann::json SarifLog(nlohmann::json results, const std::vector<std::string>& failures);

}  // namespace hlod::cli
