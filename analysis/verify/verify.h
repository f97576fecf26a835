// Shape inference and the checks of XLA's verifier, in pieces that an edit can repeat alone.

#pragma once

#include <optional>

#include "analysis/diagnostics/diagnostic.h"
#include "analysis/ir/module.h"

namespace hlod::verify {

// These run while `Instruction::opcode()` is still being decided, so they read `syntax().opcode`.
// The parser has checked operand counts against the opcode table, that required attributes are
// present, the syntax of their values, and literals.

// The shape that the operands and attributes give. Nothing when they are wrong or unknown, or when
// they do not decide it. `instruction` is resolved.
std::optional<Shape> InferShape(const Module& module, const Instruction& instruction);

// Checks a resolved instruction of a known opcode. It looks only at the instruction, its operands
// (shape, opcode, attributes), its callees' parameters, root and thread, and the header. It is
// silent where one of these is unknown or damaged. Returns whether engines may trust it.
bool VerifyInstruction(const Module& module, const Instruction& instruction, Diagnostics& found);

// What takes a whole computation to see, such as parameter numbers, the signature, and starts that
// lack their done. `is_fusion_body` adds the rules for those. Runs after each edit inside it, so
// for other computations it visits only parameters, the root and `async_steps`: those of its
// instructions that are a start, an update or a done.
void VerifyComputation(const Module& module, const Computation& computation, bool is_fusion_body,
                       std::span<const InstructionId> async_steps, Diagnostics& found);

// What takes the whole module to see. Runs again only after an edit of the header, an entry
// parameter or root, who calls what, a collective, or an async step.
void VerifyModule(const Module& module, Diagnostics& found);

}  // namespace hlod::verify
