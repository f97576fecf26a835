#include "daemon/server/findings.h"

#include <doctest/doctest.h>

#include "analysis/diagnostics/rule_ids.h"

namespace hlod::server {
namespace {

// A finding on [10, 20), with a fix for [30, 40), after one edit.
Diagnostics FindingAfter(Span replaced, uint32_t inserted) {
  Diagnostic diagnostic(Rule::kSyntaxError, {10, 20}, "");
  diagnostic.fixes.push_back({"", {{{30, 40}, ""}}});
  Findings findings({diagnostic});
  findings.Edit(replaced, inserted);
  Diagnostics after;
  findings.AppendTo(after);
  return after;
}

TEST_CASE("a finding follows its text") {
  CHECK(FindingAfter({0, 5}, 1).at(0).span == Span{6, 16});
  CHECK(FindingAfter({10, 10}, 2).at(0).span == Span{12, 22});
  CHECK(FindingAfter({20, 20}, 2).at(0).span == Span{10, 20});
  CHECK(FindingAfter({12, 14}, 5).at(0).span == Span{10, 23});
  CHECK(FindingAfter({5, 15}, 0).at(0).span == Span{5, 10});
  CHECK(FindingAfter({15, 25}, 0).at(0).span == Span{10, 15});
  CHECK(FindingAfter({10, 20}, 3).empty());
}

TEST_CASE("a fix moves too, unless its own text was edited") {
  CHECK(FindingAfter({25, 25}, 1).at(0).fixes.at(0).replacements[0].span == Span{31, 41});
  CHECK(FindingAfter({35, 35}, 1).at(0).fixes.empty());
}

}  // namespace
}  // namespace hlod::server
