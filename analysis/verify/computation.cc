// The checks that take a whole computation to see.

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_format.h>

#include "analysis/diagnostics/format.h"
#include "analysis/diagnostics/rule_ids.h"
#include "analysis/verify/report.h"
#include "analysis/verify/verify.h"

namespace hlod::verify {
namespace {

void VerifyParameterNumbers(const Module& module, const Computation& computation,
                            Diagnostics& found) {
  const int count = static_cast<int>(computation.parameters.size());
  std::vector<bool> taken(count);
  std::vector<const Instruction*> misnumbered;
  for (const InstructionId id : computation.parameters) {
    const int number = module[id].parameter_number();
    if (number >= 0 && number < count && !taken[number]) {
      taken[number] = true;
    } else {
      misnumbered.push_back(&module[id]);
    }
  }
  if (misnumbered.empty()) return;

  const Instruction& culprit = *misnumbered.front();
  const int number = culprit.parameter_number();
  const auto free_number = std::find(taken.begin(), taken.end(), false) - taken.begin();
  const Span span = Place(module, culprit, culprit.syntax().arguments);
  const bool repeated = number >= 0 && number < count;
  Diagnostic& error = found.emplace_back(
      Rule::kBadParameterNumber, span,
      repeated
          ? absl::StrFormat("two parameters have number %d, and none has %d", number, free_number)
          : absl::StrFormat("%s has %s, so number %d is too high, and none has %d",
                            Named(computation), FormatCounted(count, "parameter"), number,
                            free_number));
  error.fixes.push_back({absl::StrFormat("Change the number to %d", free_number),
                         {{span, std::to_string(free_number)}}});
}

void VerifySignature(const Module& module, const Computation& computation, Diagnostics& found) {
  const Instruction& root = module[computation.root];
  if (computation.result_shape == nullptr || IsAtFault(root)) return;
  if (Compatible(*computation.result_shape, root.shape())) return;
  found.push_back(WrongShape(module, Rule::kSignatureMismatch,
                             "the signature's result is not that of the root " + Named(root),
                             computation.result_text, root.shape(), *computation.result_shape,
                             Precision::kExact));
  found.back().notes.push_back(DefinitionNote(module, root));
}

// Whether some use may be hidden in text that could not be read.
bool HidesUses(const Module& module, const Computation& computation) {
  return std::ranges::any_of(computation.instructions, [&](InstructionId id) {
    return !module[id].resolved() || IsAtFault(module[id]);
  });
}

// Side effects may lie in callees, which are not followed here: any caller gets the benefit.
bool MayHaveSideEffect(const Instruction& instruction) {
  const Opcode opcode = instruction.syntax().opcode;
  return instruction.HasSideEffect() || opcode == Opcode::kUnknown || opcode == Opcode::kCall ||
         opcode == Opcode::kWhile || opcode == Opcode::kConditional ||
         opcode == Opcode::kAsyncStart;
}

void VerifyFusionBody(const Module& module, const Computation& body, Diagnostics& found) {
  const uint32_t first = body.instructions.front().index;
  std::vector<bool> used(body.instructions.back().index - first + 1);
  for (const InstructionId id : body.instructions) {
    for (const InstructionId operand : module[id].operands()) used[operand.index - first] = true;
  }
  for (const InstructionId id : body.instructions) {
    const bool is_root = id == body.root;
    if (used[id.index - first] != is_root || (!is_root && MayHaveSideEffect(module[id]))) continue;
    if (HidesUses(module, body)) return;
    found.emplace_back(
        Rule::kBadFusion, module.NameSpan(id),
        Named(module[id]) + (is_root ? " is the root of a fusion, so it cannot have users"
                                     : " has no user, which XLA refuses inside a fusion"));
    return;
  }
}

// The step that must follow `opcode`; nothing where XLA does not insist on one.
std::optional<Opcode> DoneOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::kAsyncStart:
    case Opcode::kAsyncUpdate:
      return Opcode::kAsyncDone;
    case Opcode::kAllReduceStart:
      return Opcode::kAllReduceDone;
    case Opcode::kCollectivePermuteStart:
      return Opcode::kCollectivePermuteDone;
    case Opcode::kCopyStart:
      return Opcode::kCopyDone;
    case Opcode::kSend:
      return Opcode::kSendDone;
    case Opcode::kRecv:
      return Opcode::kRecvDone;
    default:
      return std::nullopt;
  }
}

bool Continues(Opcode done, Opcode user) {
  if (done == Opcode::kAsyncDone && user == Opcode::kAsyncUpdate) return true;
  // Transfers cross from one iteration of a loop to the next in its tuple.
  const bool is_transfer = done == Opcode::kSendDone || done == Opcode::kRecvDone;
  return user == done || user == Opcode::kUnknown || (is_transfer && user == Opcode::kTuple);
}

std::optional<Diagnostic> CheckUsersOfStart(const Module& module, const Instruction& start,
                                            std::span<const InstructionId> users) {
  const Opcode done = *DoneOf(start.syntax().opcode);
  if (users.empty()) {
    return Diagnostic(Rule::kBadAsyncPair, module.NameSpan(start.id()),
                      absl::StrFormat("%s has no %s", Named(start), NameOf(done)));
  }
  const auto* stray = std::to_address(std::ranges::find_if(
      users, [&](InstructionId id) { return !Continues(done, module[id].syntax().opcode); }));
  if (stray == users.data() + users.size()) {
    if (users.size() == 1) return std::nullopt;
    stray = &users.back();
  }
  Diagnostic error(Rule::kBadAsyncPair, module.NameSpan(*stray),
                   absl::StrFormat("%s uses %s, whose only user must be one %s",
                                   Named(module[*stray]), Named(start), NameOf(done)));
  error.notes.push_back(DefinitionNote(module, start));
  return error;
}

void VerifyAsyncUsers(const Module& module, const Computation& computation,
                      std::span<const InstructionId> steps, Diagnostics& found) {
  absl::flat_hash_map<InstructionId, absl::InlinedVector<InstructionId, 1>> users;
  for (const InstructionId id : steps) {
    if (DoneOf(module[id].syntax().opcode)) users[id];
  }
  if (users.empty()) return;
  for (const InstructionId id : computation.instructions) {
    for (const InstructionId operand : module[id].operands()) {
      const auto entry = users.find(operand);
      if (entry == users.end()) continue;
      if (entry->second.empty() || entry->second.back() != id) entry->second.push_back(id);
    }
  }
  for (const InstructionId id : steps) {
    const auto entry = users.find(id);
    if (entry == users.end()) continue;
    // A grouped transfer is finished by the asynchronous operation that wraps it.
    const Opcode opcode = module[id].syntax().opcode;
    if (id == computation.root && (opcode == Opcode::kSend || opcode == Opcode::kRecv)) continue;
    std::optional<Diagnostic> error = CheckUsersOfStart(module, module[id], entry->second);
    if (!error) continue;
    if (!HidesUses(module, computation)) found.push_back(std::move(*error));
    return;
  }
}

}  // namespace

void VerifyComputation(const Module& module, const Computation& computation, bool is_fusion_body,
                       std::span<const InstructionId> async_steps, Diagnostics& found) {
  if (computation.damaged) return;
  VerifyParameterNumbers(module, computation, found);
  VerifySignature(module, computation, found);
  if (is_fusion_body) VerifyFusionBody(module, computation, found);
  if (!computation.implied) VerifyAsyncUsers(module, computation, async_steps, found);
}

}  // namespace hlod::verify
