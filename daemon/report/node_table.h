// The instructions that the report shows, and their numbers in it.

#pragma once

#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "analysis/facts/module_facts.h"

namespace hlod::workspace {
struct ProfileOverlay;
}

namespace hlod::report {

// Every executed instruction is a node, but for bitcasts and get-tuple-elements: they only rename
// a value, and stand for the node that made it.
class NodeTable {
 public:
  static constexpr int kNone = -1;

  explicit NodeTable(const ModuleFacts& facts);

  // `kNone` for an invalid id, and for an instruction that is not executed.
  int operator[](InstructionId id) const { return id.valid() ? numbers_[id] : kNone; }
  // Sets `object[key]` to the instruction's node, if it has one.
  void Refer(nlohmann::json& object, const char* key, InstructionId id) const;
  // `Report.nodes` of page/src/data.ts.
  nlohmann::json Describe(const workspace::ProfileOverlay* profile) const;

 private:
  nlohmann::json InputsOf(const Instruction& instruction) const;
  nlohmann::json RefusalsOf(InstructionId consumer) const;

  const ModuleFacts& facts_;
  PerInstruction<int> numbers_;
  std::vector<InstructionId> instructions_;
};

}  // namespace hlod::report
