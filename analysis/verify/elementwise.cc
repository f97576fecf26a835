// Rules of the opcodes that work element by element.

#include "analysis/verify/rules.h"

namespace hlod::verify {
namespace {

void RequireDomain(const Checker& check, ElementType type) {
  using enum Opcode;
  switch (check.opcode()) {
    case kFloor:
    case kCeil:
    case kCbrt:
    case kErf:
    case kRoundNearestAfz:
    case kRoundNearestEven:
    case kIsFinite:
    case kReducePrecision:
    case kStochasticConvert:
      return check.RequireType(0, IsFloat(type), "floating-point values");
    case kAbs:
    case kSign:
      return check.RequireType(0, IsSigned(type) || IsFloat(type) || IsComplex(type),
                               "signed, floating-point or complex values");
    case kPopcnt:
    case kCountLeadingZeros:
      return check.RequireType(0, IsInteger(type), "integers");
    case kNot:
    case kAnd:
    case kOr:
    case kXor:
      return check.RequireType(0, IsInteger(type) || type == ElementType::kPred,
                               "integers or pred");
    case kNegate:
    case kSubtract:
    case kDivide:
    case kRemainder:
    case kPower:
    case kShiftLeft:
    case kShiftRightArithmetic:
    case kShiftRightLogical:
      return check.RequireType(0, type != ElementType::kPred, "numbers");
    case kComplex:
      return check.RequireType(0, type == ElementType::kF32 || type == ElementType::kF64,
                               "f32 or f64");
    default:
      if (check.opcode() == kReal || check.opcode() == kImag ||
          HasTrait(check.opcode(), kTranscendental)) {
        check.RequireType(0, IsFloat(type) || IsComplex(type), "floating-point or complex values");
      }
  }
}

void CheckComparisonType(const Checker& check, ElementType type) {
  const std::string_view written = check.instruction().Text(Attr::kType);
  if (written.empty() || (IsFloat(type) && written == "TOTALORDER")) return;
  std::string_view expected = IsSigned(type) ? "SIGNED" : "UNSIGNED";
  if (IsFloat(type) || IsComplex(type)) expected = "FLOAT";
  if (written == expected) return;
  check.Fail(Rule::kBadElementType, written, "%s values are compared as %s, not %s", NameOf(type),
             expected, written);
}

void CheckUnary(const Checker& check) {
  const Shape& input = check.Array(0);
  ElementType type = input.type;
  const Opcode opcode = check.opcode();
  if (opcode == Opcode::kIsFinite) type = ElementType::kPred;
  if (opcode == Opcode::kAbs || opcode == Opcode::kReal || opcode == Opcode::kImag) {
    if (type == ElementType::kC64) type = ElementType::kF32;
    if (type == ElementType::kC128) type = ElementType::kF64;
  }
  check.ExpectLike(input, type);
}

void CheckBinary(const Checker& check) {
  const Shape& left = check.Array(0);
  check.RequireSameDims(1, 0);
  check.RequireSameKind(1, 0);
  ElementType type = WiderOf(left.type, check.shape(1).type);
  if (check.opcode() == Opcode::kCompare) {
    CheckComparisonType(check, left.type);
    type = ElementType::kPred;
  } else if (check.opcode() == Opcode::kComplex) {
    check.RequireOperand(1, left, Precision::kExact);
    type = type == ElementType::kF32 ? ElementType::kC64 : ElementType::kC128;
  }
  check.ExpectLike(left, type);
}

void CheckSelect(const Checker& check) {
  const Shape& chosen = check.Array(1);
  check.RequireType(0, check.shape(0).type == ElementType::kPred, "pred as its first operand");
  check.RequireSameDims(2, 1);
  check.RequireSameKind(2, 1);
  if (!check.shape(0).is_scalar()) check.RequireSameDims(0, 1);
  check.ExpectLike(chosen, WiderOf(chosen.type, check.shape(2).type));
}

void CheckClamp(const Checker& check) {
  const Shape& input = check.Array(1);
  for (const size_t bound : {0, 2}) {
    if (!check.shape(bound).is_scalar()) check.RequireSameDims(bound, 1);
    check.RequireSameKind(bound, 1);
  }
  check.ExpectLike(input, input.type);
}

void CheckBitcastConvert(const Checker& check) {
  const Shape& input = check.Array(0);
  const ElementType type = check.ArrayResult().type;
  if (IsComplex(type) != IsComplex(input.type)) {
    check.FailResult("bitcast-convert cannot turn %s into %s: only one is complex",
                     NameOf(input.type), NameOf(type));
  }
  const int from = BitWidth(input.type);
  const int to = BitWidth(type);
  if (std::max(from, to) % std::min(from, to) != 0) {
    check.FailResult("bitcast-convert cannot regroup %d bits into %d", from, to);
  }
  Dims dims = input.dims;
  if (from > to) dims.push_back(from / to);
  if (from < to) {
    if (dims.empty() || dims.back() != to / from) {
      check.FailOperand(0, "a bitcast-convert to %s needs a last dimension of %d", NameOf(type),
                        to / from);
    }
    dims.pop_back();
  }
  check.ExpectArray(type, dims);
}

void CheckStochasticConvert(const Checker& check) {
  const Shape& input = check.shape(0);
  const ElementType bits = check.Array(1).type;
  check.RequireType(1, IsUnsigned(bits) && BitWidth(bits) == BitWidth(input.type),
                    "unsigned random bits as wide as its operand");
  check.RequireSameDims(1, 0);
  check.ExpectLike(input, check.ArrayResult().type);
}

void CheckKeptBits(const Checker& check) {
  if (check.instruction().Integer(Attr::kExponentBits) < 1) {
    check.FailAttribute(Attr::kExponentBits, "exponent_bits is at least 1");
  }
  if (check.instruction().Integer(Attr::kMantissaBits) < 0) {
    check.FailAttribute(Attr::kMantissaBits, "mantissa_bits cannot be negative");
  }
}

}  // namespace

void CheckElementwise(const Checker& check) {
  RequireDomain(check, check.Array(0).type);
  switch (check.opcode()) {
    case Opcode::kConvert:
      return check.ExpectLike(check.shape(0), check.ArrayResult().type);
    case Opcode::kBitcastConvert:
      return CheckBitcastConvert(check);
    case Opcode::kStochasticConvert:
      return CheckStochasticConvert(check);
    case Opcode::kSelect:
      return CheckSelect(check);
    case Opcode::kClamp:
      return CheckClamp(check);
    case Opcode::kReducePrecision:
      CheckKeptBits(check);
      return CheckUnary(check);
    default:
      return check.operand_count() == 1 ? CheckUnary(check) : CheckBinary(check);
  }
}

}  // namespace hlod::verify
