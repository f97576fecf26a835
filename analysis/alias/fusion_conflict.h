// Whether fusing a producer into a user that overwrites an operand would make the kernel read what
// it is overwriting. XLA's CPU and GPU passes share this test.

#pragma once

#include "analysis/ir/kernel_view.h"

namespace hlod::alias {

enum class InPlaceConflict : uint8_t {
  kNone,
  kOperandRepeated,  // The overwritten buffer is also another operand.
  kComplexProducer,  // The producer has several ops that are not elementwise.
  kReadConflict,     // An elementwise producer's value is then read at other positions.
  kMultipleUpdates,
  kNonElementwise,  // The producer's one such op is not a slice.
  kSliceShape,
  kSliceIndex,
  kSliceReordered,  // The slice is rearranged on its way to the update.
};

// Both views are made by `KernelView::OfMembers`, so that their inputs are instructions of one
// computation. `producer_value` is the input of the consumer that the producer makes.
// `consumer_is_fusion` is false for an instruction that stands alone.
InPlaceConflict FindInPlaceConflict(const KernelView& producer, InstructionId producer_value,
                                    const KernelView& consumer, bool consumer_is_fusion);

}  // namespace hlod::alias
