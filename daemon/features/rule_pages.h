// The rules' pages, as text and as files that a diagnostic can link to without a network.

#pragma once

#include <string>

#include "analysis/diagnostics/rule.h"

namespace hlod::features {

// Markdown that also reads well in a terminal.
std::string RulePage(Rule rule);

// Every page, by family: the content of `docs/rules.md`.
std::string AllRulePages();

// Writes the page into the user's cache folder, once in a process. Empty when that fails.
std::string RulePageUri(Rule rule);

}  // namespace hlod::features
