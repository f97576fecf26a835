// How XLA:GPU sees a `reduce`: as rows, as columns, or as a serial loop for each output.

#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "analysis/ir/module.h"

namespace hlod::reduction {

enum class Kind : uint8_t { kRow, kColumn, kLoop };
enum class LoopReason : uint8_t { kNone, kInterleaved, kTooSmall };
// "row", "column", "loop".
std::string_view NameOf(Kind kind);
// "interleaved", "too-small".
std::string_view NameOf(LoopReason reason);

// [D,H,W]. A row reduction reduces D and W; a column reduction reduces H.
using Extents = std::array<int64_t, 3>;

struct Reduction {
  // Whether it gets a reduction emitter: XLA's "from or to contiguous dimensions".
  bool dedicated() const { return kind != Kind::kLoop; }

  Kind kind = Kind::kLoop;
  LoopReason loop_reason = LoopReason::kNone;
  Kind pattern = Kind::kLoop;  // What the dimensions alone say: row or column even when too small.
  Extents dims = {1, 1, 1};    // Of `pattern`; meaningless when interleaved.
  Extents tiling = {1, 1, 1};  // Elements for each thread, when dedicated.
  int64_t bound = 0;           // The most that one block reduces, when dedicated.
  bool race_free = true;       // One block alone writes each output.
  int64_t outputs = 1;
  int64_t inputs_per_output = 1;
};

// Nothing for an operand without elements, which XLA removes before it classifies.
std::optional<Reduction> Classify(const Shape& operand, std::span<const int64_t> reduced,
                                  int warp_size);
// Nothing for any other opcode, too.
std::optional<Reduction> Classify(const Module& module, const Instruction& reduce, int warp_size);

// Whether one kernel can compute both.
bool MultiOutputCompatible(const Reduction& left, const Reduction& right);

// The shared memory that fusion budgets for it; `element_bytes` is summed over its inputs.
int64_t SharedMemoryCharge(const Reduction& reduction, int64_t element_bytes);

inline constexpr int kMaxReductionsInFusion = 8;

}  // namespace hlod::reduction
