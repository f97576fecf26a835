// What every check reports. All text is plain, and may hold anything that the dump does.

#pragma once

#include <string>
#include <vector>

#include "analysis/diagnostics/rule.h"
#include "analysis/diagnostics/span.h"

namespace hlod {

// Another place in the same document that is involved.
struct RelatedNote {
  Span span;
  std::string message;
};

// A line of the program that made the module. The path is as the dump has it.
struct SourceNote {
  std::string path;
  int line = 0;
  int column = 0;  // From 0.
  std::string message;
};

struct Replacement {
  Span span;
  std::string text;
};

struct Fix {
  std::string title;
  std::vector<Replacement> replacements;
};

struct Diagnostic {
  // Takes the rule's default severity.
  Diagnostic(Rule rule, Span span, std::string message);

  Rule rule;
  Severity severity;
  Span span;
  std::string message;
  std::vector<RelatedNote> notes;
  std::vector<SourceNote> source_notes;
  std::vector<Fix> fixes;
};

using Diagnostics = std::vector<Diagnostic>;

}  // namespace hlod
