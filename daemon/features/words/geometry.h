// What an instruction does to the dimensions of its operands, in words.

#pragma once

#include "analysis/ir/module.h"
#include "daemon/features/card.h"

namespace hlod::features {

// These two use operand shapes, so they say nothing unless the verifier has passed the instruction.
void DescribeDot(const Module& module, const Instruction& dot, Card& card);
void DescribeDimensions(const Module& module, const Instruction& instruction, Card& card);

void DescribeWindow(const Instruction& instruction, Card& card);
void DescribeDimensionLabels(const Instruction& instruction, Card& card);
void DescribeSlice(const Instruction& instruction, Card& card);
void DescribePadding(const Instruction& instruction, Card& card);

}  // namespace hlod::features
