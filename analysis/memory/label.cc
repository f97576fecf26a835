#include "analysis/memory/label.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "analysis/alias/trail.h"
#include "analysis/ir/origin.h"

namespace hlod::memory {
namespace {

constexpr int kMostLabelHops = 64;

struct Producer {
  const Instruction* op;
  bool stacked = false;
  bool from_state = false;  // What is stacked is the loop's own state, so no op computes it.
};

// Looks through whatever only moves the elements, and through a loop's slice-by-slice update.
Producer FindProducer(const Module& module, const Uses& uses, const Buffer& buffer) {
  const Instruction& writer = module[buffer.writer];
  ShapeIndex index = writer.Is(Opcode::kAsyncStart) ? ShapeIndex{1} : ShapeIndex();
  const Shape* result = writer.shape().Find(index);
  if (result != nullptr && result->is_tuple()) index.push_back(buffer.writer_output);
  // The only caller of an async computation leads on to its operands.
  const std::span<const InstructionId> callers = uses.callers(writer.parent());
  const bool wrapped = callers.size() == 1 && module[callers.front()].Is(Opcode::kAsyncStart);
  alias::Trail trail =
      alias::Trail::Inside(module, wrapped ? module[callers.front()] : writer, writer, index);
  Producer producer = {&writer};
  bool in_loop = buffer.loop.valid();
  for (int hop = 0; hop < kMostLabelHops; ++hop) {
    const Instruction& at = trail.at();
    if (at.Is(Opcode::kDynamicUpdateSlice) && in_loop && !producer.stacked) {
      producer = {&at, true};
      trail = trail.Operand(1);
    } else if (at.Is(Opcode::kWhile)) {
      in_loop = true;
      trail = trail.RootOf(at.callee(0));
    } else if (alias::OnlyRearranges(at) || at.Is(Opcode::kConvert)) {
      trail = trail.Operand(0);
    } else if (!trail.StepBack()) {
      producer.from_state = producer.stacked && at.Is(Opcode::kParameter);
      if (!at.Is(Opcode::kParameter) && at.Has(Attr::kMetadata)) producer.op = &at;
      break;
    }
  }
  return producer;
}

// "log_softmax" for "transpose(jvp(jit(log_softmax)))"; empty for a scope that tells nothing.
std::string_view ScopeName(std::string_view scope) {
  constexpr std::array<std::string_view, 9> kPlumbing = {
      "while",      "body",      "cond", "eval_jaxpr",          "closed_call",
      "checkpoint", "shard_map", "main", "rematted_computation"};
  scope.remove_prefix(scope.rfind('(') + 1);
  scope = scope.substr(0, scope.find(')'));
  return std::ranges::count(kPlumbing, scope) > 0 ? std::string_view() : scope;
}

// The op and the innermost scope around it, the whole program's aside.
std::string ShortOpName(const std::string& op_name) {
  // Older names end in the op's parameters, which may hold slashes; merged ops are joined by ';'.
  const std::string path = op_name.substr(0, op_name.find_first_of("[;"));
  const std::vector<std::string> parts = absl::StrSplit(path, '/', absl::SkipEmpty());
  if (parts.empty()) return op_name;
  std::string name = parts.back();
  for (size_t index = parts.size() - 1; index-- > 1;) {
    if (const std::string_view scope = ScopeName(parts[index]); !scope.empty() && scope != name) {
      name = absl::StrFormat("%s/%s", scope, name);
      break;
    }
  }
  return path.find("transpose(") != std::string::npos ? name + " (backward)" : name;
}

std::string NameWithoutMetadata(const Instruction& op) {
  if (op.Is(Opcode::kParameter)) return "parameter " + std::to_string(op.parameter_number());
  if (op.Is(Opcode::kCustomCall)) return std::string(op.custom_call_target());
  return std::string(op.syntax().opcode_text);
}

// What a buffer is to its op, where the op's own name would mislead.
std::string RolePrefix(const Producer& producer, const Buffer& buffer) {
  const Instruction& op = *producer.op;
  if (producer.stacked) return "stacked ";
  // The partitioner gives a collective the metadata of the op that needs it.
  if (op.Is(Opcode::kAllGather) || op.Is(Opcode::kAllGatherStart)) return "gathered for ";
  const std::vector<Shape>& results = op.shape().elements;
  const bool is_scratch = op.Is(Opcode::kCustomCall) && results.size() > 1 &&
                          buffer.shape == &results.back() && buffer.shape->rank() == 1 &&
                          BitWidth(buffer.shape->type) == 8;
  return is_scratch ? "workspace of " : "";
}

}  // namespace

BufferLabel LabelBuffer(const Module& module, const Uses& uses, const StackFrames& frames,
                        const Buffer& buffer) {
  const Producer producer = FindProducer(module, uses, buffer);
  Origin origin = OriginOf(module, uses, frames, producer.op->id());
  if (origin.stack.empty() || origin.inferred) {
    Origin of_writer = OriginOf(module, uses, frames, buffer.writer);
    if (!of_writer.stack.empty() && (origin.stack.empty() || !of_writer.inferred)) {
      origin = std::move(of_writer);
    }
  }
  BufferLabel label;
  if (producer.from_state) {
    label.name = "loop state";
  } else if (origin.op_name.empty()) {
    label.name = NameWithoutMetadata(*producer.op);
  } else {
    label.name = producer.op->Is(Opcode::kParameter) ? origin.op_name : ShortOpName(origin.op_name);
  }
  label.name.insert(0, RolePrefix(producer, buffer));
  if (const SourceFrame* frame = UserFrameOf(origin.stack)) label.source = *frame;
  label.inferred = origin.inferred;
  return label;
}

}  // namespace hlod::memory
