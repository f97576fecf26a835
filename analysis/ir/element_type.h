// The types of array elements.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace hlod {

enum class ElementType : uint8_t {
#define HLOD_TYPE(name, ...) name,
#include "analysis/ir/element_type.def"
#undef HLOD_TYPE
  kTuple,
  kBuffer,
  kUnknown,  // Of text that is broken.
};

// The types that can be written before `[`.
std::span<const ElementType> AllElementTypes();
std::string_view NameOf(ElementType type);
std::optional<ElementType> FindElementType(std::string_view name);
// `pred` has 8.
int BitWidth(ElementType type);
// Rounded up, as an element is stored unless its layout packs it.
int ByteWidth(ElementType type);
bool IsFloat(ElementType type);
bool IsComplex(ElementType type);
bool IsSigned(ElementType type);
bool IsUnsigned(ElementType type);
// Signed or unsigned; not `pred`.
bool IsInteger(ElementType type);

}  // namespace hlod
