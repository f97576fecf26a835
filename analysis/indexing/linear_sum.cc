#include "analysis/indexing/linear_sum.h"

#include <algorithm>

namespace hlod::indexing {
namespace {

using mlir::AffineExpr;
using mlir::AffineExprKind;

void AddFlattened(AffineExpr expr, int64_t factor, LinearSum& sum) {
  switch (expr.getKind()) {
    case AffineExprKind::Constant:
      sum.constant += factor * llvm::cast<mlir::AffineConstantExpr>(expr).getValue();
      break;
    case AffineExprKind::Add:
      AddFlattened(LeftOf(expr), factor, sum);
      AddFlattened(llvm::cast<mlir::AffineBinaryOpExpr>(expr).getRHS(), factor, sum);
      break;
    case AffineExprKind::Mul:
      AddFlattened(LeftOf(expr), factor * RightConstantOf(expr), sum);
      break;
    default:
      sum.Add(expr, factor);
  }
}

// Dimensions first, as people write them.
int SortRankOf(AffineExprKind kind) {
  if (kind == AffineExprKind::DimId) return -2;
  return kind == AffineExprKind::SymbolId ? -1 : static_cast<int>(kind);
}

int64_t LeafValueOf(AffineExpr leaf) {
  if (auto dimension = llvm::dyn_cast<mlir::AffineDimExpr>(leaf)) return dimension.getPosition();
  if (auto symbol = llvm::dyn_cast<mlir::AffineSymbolExpr>(leaf)) return symbol.getPosition();
  return llvm::cast<mlir::AffineConstantExpr>(leaf).getValue();
}

}  // namespace

AffineExpr LeftOf(AffineExpr expr) {
  return llvm::cast<mlir::AffineBinaryOpExpr>(expr).getLHS();
}

int64_t RightConstantOf(AffineExpr expr) {
  return LeafValueOf(llvm::cast<mlir::AffineBinaryOpExpr>(expr).getRHS());
}

bool ComesBefore(AffineExpr left, AffineExpr right) {
  if (left.getKind() != right.getKind()) {
    return SortRankOf(left.getKind()) < SortRankOf(right.getKind());
  }
  auto first = llvm::dyn_cast<mlir::AffineBinaryOpExpr>(left);
  if (!first) return LeafValueOf(left) < LeafValueOf(right);
  auto second = llvm::cast<mlir::AffineBinaryOpExpr>(right);
  if (first.getLHS() != second.getLHS()) return ComesBefore(first.getLHS(), second.getLHS());
  return ComesBefore(first.getRHS(), second.getRHS());
}

LinearSum LinearSum::Of(AffineExpr expr) {
  LinearSum sum;
  AddFlattened(expr, 1, sum);
  return sum;
}

void LinearSum::Add(AffineExpr atom, int64_t coefficient) {
  if (coefficient == 0) return;
  auto* place = std::ranges::find_if(
      terms, [&](const Term& term) { return term.atom == atom || ComesBefore(atom, term.atom); });
  if (place == terms.end() || place->atom != atom) {
    terms.insert(place, {atom, coefficient});
    return;
  }
  place->coefficient += coefficient;
  if (place->coefficient == 0) terms.erase(place);
}

void LinearSum::Add(const LinearSum& other, int64_t factor) {
  for (const Term& term : other.terms) Add(term.atom, term.coefficient * factor);
  constant += other.constant * factor;
}

int64_t LinearSum::CoefficientOf(AffineExpr atom) const {
  for (const Term& term : terms) {
    if (term.atom == atom) return term.coefficient;
  }
  return 0;
}

AffineExpr LinearSum::LoneAtom() const {
  const bool lone = constant == 0 && terms.size() == 1 && terms[0].coefficient == 1;
  return lone ? terms[0].atom : AffineExpr();
}

AffineExpr LinearSum::Build(mlir::MLIRContext* context) const {
  if (terms.empty()) return mlir::getAffineConstantExpr(constant, context);
  AffineExpr expr;
  for (const Term& term : terms) {
    const AffineExpr product = term.coefficient == 1 ? term.atom : term.atom * term.coefficient;
    expr = expr ? expr + product : product;
  }
  return constant == 0 ? expr : expr + constant;
}

}  // namespace hlod::indexing
