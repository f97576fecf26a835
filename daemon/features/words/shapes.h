// Shapes and layouts in words.

#pragma once

#include <string>

#include "analysis/ir/shape.h"
#include "daemon/features/card.h"

namespace hlod::features {

void DescribeShape(const Shape& shape, Card& card);

// For a title: a long tuple becomes "tuple of 40".
std::string ShortShape(const Shape& shape);

}  // namespace hlod::features
