// Typed indices, and side tables indexed by them.

#pragma once

#include <compare>
#include <cstdint>
#include <utility>
#include <vector>

namespace hlod {

template <typename Tag>
struct Id {
  constexpr Id() = default;
  constexpr explicit Id(uint32_t position) : index(position) {}

  constexpr bool valid() const { return index != UINT32_MAX; }
  friend constexpr auto operator<=>(const Id&, const Id&) = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, Id id) {
    return Hash::combine(std::move(hash), id.index);
  }

  uint32_t index = UINT32_MAX;
};

// Dense over a module and in text order: an operand's id is below its user's.
using InstructionId = Id<struct InstructionTag>;
// Dense over a module: a callee's id is below its caller's.
using ComputationId = Id<struct ComputationTag>;

// One value for each id of a module.
template <typename Key, typename Value>
class IdTable {
 public:
  IdTable() = default;
  explicit IdTable(size_t size, const Value& initial = Value()) : values_(size, initial) {}

  decltype(auto) operator[](Key id) { return values_[id.index]; }
  decltype(auto) operator[](Key id) const { return values_[id.index]; }
  size_t size() const { return values_.size(); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  std::vector<Value> values_;
};

template <typename Value>
using PerInstruction = IdTable<InstructionId, Value>;
template <typename Value>
using PerComputation = IdTable<ComputationId, Value>;

}  // namespace hlod
