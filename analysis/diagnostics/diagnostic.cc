#include "analysis/diagnostics/diagnostic.h"

#include <utility>

namespace hlod {

Diagnostic::Diagnostic(Rule rule, Span span, std::string message)
    : rule(rule), severity(InfoOf(rule).severity), span(span), message(std::move(message)) {}

}  // namespace hlod
