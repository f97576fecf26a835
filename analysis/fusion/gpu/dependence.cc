// Takes 64 queries at a time, a bit for each, through the stretch of the computation that they
// span.

#include "analysis/fusion/gpu/dependence.h"

#include <algorithm>
#include <numeric>

namespace hlod::fusion::gpu {
namespace {

struct Dependents {
  uint64_t forwarded = 0;  // It is the query's source, or a bitcast or element of it.
  uint64_t computed = 0;   // It depends on the source in some other way.
};

// What an instruction's inputs hold between them.
Dependents OfInputs(const Instruction& instruction, InstructionId first,
                    const std::vector<Dependents>& table) {
  Dependents sum;
  for (const auto inputs : {instruction.operands(), instruction.control_predecessors()}) {
    for (const InstructionId input : inputs) {
      if (input < first) continue;
      sum.forwarded |= table[input.index - first.index].forwarded;
      sum.computed |= table[input.index - first.index].computed;
    }
  }
  return sum;
}

}  // namespace

std::vector<bool> FindDependences(const Module& module, const Computation& computation,
                                  std::span<const DependenceQuery> queries, WorkBudget& budget) {
  constexpr size_t kBatch = 64;
  std::vector<size_t> order(queries.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t query) { return queries[query].source; });
  std::vector<bool> answers(queries.size());
  for (size_t start = 0; start < order.size(); start += kBatch) {
    const auto batch = std::span(order).subspan(start, std::min(kBatch, order.size() - start));
    const InstructionId first = queries[batch.front()].source;
    InstructionId last = queries[batch.back()].source;
    for (const size_t query : batch) last = std::max(last, queries[query].target);
    std::vector<Dependents> table(last.index - first.index + 1);
    budget.Spend(table.size());
    for (size_t bit = 0; bit < batch.size(); ++bit) {
      table[queries[batch[bit]].source.index - first.index].forwarded |= uint64_t{1} << bit;
    }
    const auto& all = computation.instructions;
    for (auto id = std::ranges::lower_bound(all, first); id != all.end() && *id <= last; ++id) {
      const Dependents inputs = OfInputs(module[*id], first, table);
      Dependents& own = table[id->index - first.index];
      const bool forwards =
          module[*id].Is(Opcode::kBitcast) || module[*id].Is(Opcode::kGetTupleElement);
      (forwards ? own.forwarded : own.computed) |= inputs.forwarded;
      own.computed |= inputs.computed;
    }
    for (size_t bit = 0; bit < batch.size(); ++bit) {
      const DependenceQuery& query = queries[batch[bit]];
      const Dependents inputs = OfInputs(module[query.target], first, table);
      answers[batch[bit]] =
          ((inputs.computed | (query.indirect ? 0 : inputs.forwarded)) >> bit & 1) != 0;
    }
  }
  return answers;
}

}  // namespace hlod::fusion::gpu
