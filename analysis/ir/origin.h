// The Python behind an instruction, even one that the compiler made and left without metadata.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/ir/metadata.h"
#include "analysis/ir/uses.h"

namespace hlod {

struct Origin {
  std::string op_name;
  std::vector<SourceFrame> stack;  // Innermost first; empty when nothing nearby has one.
  bool inferred = false;           // Taken from a neighbour, not from it or its members.
};

// From the instruction's own metadata, else from its members, else from a few operands and users.
Origin OriginOf(const Module& module, const Uses& uses, const StackFrames& frames,
                InstructionId id);

// The distinct user lines of a fusion's members, in the order of files and lines.
std::vector<SourceFrame> MemberLinesOf(const Module& module, const StackFrames& frames,
                                       InstructionId id);

// The innermost frame outside installed packages, or else the innermost. Null for an empty stack.
const SourceFrame* UserFrameOf(const std::vector<SourceFrame>& stack);

// Whether a Python file belongs to an installed package, and so not to the user's program.
bool IsInstalledSource(std::string_view path);

// "train.py:27".
std::string FileAndLine(const SourceFrame& frame);

}  // namespace hlod
