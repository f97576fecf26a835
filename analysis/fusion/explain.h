// Puts a refusal to fuse into words. All text is plain, and holds names from the dump.

#pragma once

#include <string>
#include <string_view>

#include "analysis/fusion/plan.h"

namespace hlod::fusion {

// The rule to show: the cause, where that is about this very edge, and otherwise XLA's own rule.
Rule NearestRuleOf(const Refusal& refusal);

// Why the edge is not fused, with the rule's numbers: a clause that can follow "%x stays separate:
// ". Says so when no rule explains it, and when the reason is XLA's own record. Empty when fused.
std::string ReasonOf(const Module& module, const Edge& edge);

// Why multi-output fusion did not help either, as a clause that starts with "nor". Often empty.
std::string MultiOutputReasonOf(const Module& module, const Edge& edge);

// What the user can do about it, as a sentence. Empty when there is nothing.
std::string_view AdviceOf(const Edge& edge);

// Whose decision a plan is: "XLA:CPU", "XLA:GPU", "XLA:GPU, forecast".
std::string LabelOf(const Plan& plan);

}  // namespace hlod::fusion
