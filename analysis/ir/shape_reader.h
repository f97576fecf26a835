// The grammar of shapes and layouts.

#pragma once

#include "analysis/ir/cursor.h"
#include "analysis/ir/shape.h"

namespace hlod {

// Whether a shape comes next, rather than a name or an opcode.
bool AtShape(Cursor& cursor);
// XLA refuses a layout that is no permutation only inside a tuple, or where `strict`.
Shape ReadShape(Cursor& cursor, bool strict = false);

}  // namespace hlod
