#include "analysis/ir/element_type.h"

#include <llvm/ADT/StringSwitch.h>

namespace hlod {
namespace {

enum class TypeClass : uint8_t { kPred, kSigned, kUnsigned, kFloat, kComplex, kNone };

struct TypeInfo {
  std::string_view name;
  int bits;
  TypeClass type_class;
};

constexpr TypeInfo kTypes[] = {
#define HLOD_TYPE(name, text, bits, type_class) {text, bits, TypeClass::type_class},
#include "analysis/ir/element_type.def"
#undef HLOD_TYPE
    {"tuple", 0, TypeClass::kNone},
    {"buffer", 0, TypeClass::kNone},
    {"unknown", 0, TypeClass::kNone},
};

constexpr ElementType kWrittenTypes[] = {
#define HLOD_TYPE(name, ...) ElementType::name,
#include "analysis/ir/element_type.def"
#undef HLOD_TYPE
};

const TypeInfo& TypeInfoOf(ElementType type) {
  return kTypes[static_cast<size_t>(type)];
}

}  // namespace

std::span<const ElementType> AllElementTypes() {
  return kWrittenTypes;
}

std::string_view NameOf(ElementType type) {
  return TypeInfoOf(type).name;
}

std::optional<ElementType> FindElementType(std::string_view name) {
  return llvm::StringSwitch<std::optional<ElementType>>(name)
#define HLOD_TYPE(type, text, ...) .Case(text, ElementType::type)
#include "analysis/ir/element_type.def"
#undef HLOD_TYPE
      .Default(std::nullopt);
}

int BitWidth(ElementType type) {
  return TypeInfoOf(type).bits;
}
int ByteWidth(ElementType type) {
  return (BitWidth(type) + 7) / 8;
}
bool IsFloat(ElementType type) {
  return TypeInfoOf(type).type_class == TypeClass::kFloat;
}
bool IsComplex(ElementType type) {
  return TypeInfoOf(type).type_class == TypeClass::kComplex;
}
bool IsSigned(ElementType type) {
  return TypeInfoOf(type).type_class == TypeClass::kSigned;
}
bool IsUnsigned(ElementType type) {
  return TypeInfoOf(type).type_class == TypeClass::kUnsigned;
}
bool IsInteger(ElementType type) {
  return IsSigned(type) || IsUnsigned(type);
}

}  // namespace hlod
