// An affine expression as a flat, ordered sum, so that equal sums become the same MLIR expression.

#pragma once

#include <cstdint>

#include <llvm/ADT/SmallVector.h>
#include <mlir/IR/AffineExpr.h>

namespace hlod::indexing {

struct LinearSum {
  struct Term {
    mlir::AffineExpr atom;  // A variable, or a quotient or remainder by a constant.
    int64_t coefficient = 0;
  };

  // Distributes products and merges like terms, without looking inside atoms.
  static LinearSum Of(mlir::AffineExpr expr);

  void Add(mlir::AffineExpr atom, int64_t coefficient);
  void Add(const LinearSum& other, int64_t factor);
  int64_t CoefficientOf(mlir::AffineExpr atom) const;
  // The atom, when the sum is nothing else; otherwise null.
  mlir::AffineExpr LoneAtom() const;
  mlir::AffineExpr Build(mlir::MLIRContext* context) const;

  llvm::SmallVector<Term, 4> terms;  // In the order of `ComesBefore`; no coefficient is 0.
  int64_t constant = 0;
};

// Of a product, quotient or remainder: the left side, and the constant on the right.
mlir::AffineExpr LeftOf(mlir::AffineExpr expr);
int64_t RightConstantOf(mlir::AffineExpr expr);

// A total order by structure, and so the same in every context.
bool ComesBefore(mlir::AffineExpr left, mlir::AffineExpr right);

}  // namespace hlod::indexing
