// Which elements of an operand one element of a result reads.
//
// Maps live in an MLIR context, which belongs to one job on one thread. None may be kept in a
// snapshot or a cache.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mlir/IR/AffineMap.h>
#include <mlir/IR/MLIRContext.h>

#include "analysis/indexing/interval.h"
#include "analysis/ir/ids.h"

namespace hlod::indexing {

using Exprs = llvm::SmallVector<mlir::AffineExpr, 6>;
using Intervals = llvm::SmallVector<Interval, 6>;

std::unique_ptr<mlir::MLIRContext> MakeContext();

// One value, known only when the kernel runs.
struct RuntimeVariable {
  Interval bounds;
  InstructionId source;
  Exprs index;  // The element of `source` that holds it, in the map's variables.

  friend bool operator==(const RuntimeVariable&, const RuntimeVariable&) = default;
};

struct DomainConstraint {
  mlir::AffineExpr expr;
  Interval bounds;

  friend bool operator==(const DomainConstraint&, const DomainConstraint&) = default;
};

// The dimensions of `affine` are the result's coordinates. Its symbols are the range variables,
// all of whose values are read, and after them the runtime variables.
struct IndexingMap {
  // From the indices of an array of `extents`.
  static IndexingMap Over(mlir::MLIRContext* context, std::span<const int64_t> extents,
                          llvm::ArrayRef<mlir::AffineExpr> results, Intervals ranges = {},
                          std::vector<RuntimeVariable> runtimes = {});
  static IndexingMap Identity(mlir::MLIRContext* context, std::span<const int64_t> extents);

  // False where there is no rule, or the map would be too large to hold.
  bool defined() const { return static_cast<bool>(affine); }
  // Whether the domain is known to have no point.
  bool empty() const;
  mlir::MLIRContext* context() const { return affine.getContext(); }
  llvm::ArrayRef<mlir::AffineExpr> results() const { return affine.getResults(); }
  size_t symbol_count() const { return ranges.size() + runtimes.size(); }
  // Of a dimension or a symbol.
  const Interval& BoundsOf(mlir::AffineExpr variable) const;
  Interval& BoundsOf(mlir::AffineExpr variable);

  // Call it too after adding or removing variables.
  void SetResults(mlir::MLIRContext* context, llvm::ArrayRef<mlir::AffineExpr> results);
  // Substitutes in results, constraints and runtime indices. The lists of variables must already
  // be the new ones.
  void Substitute(llvm::ArrayRef<mlir::AffineExpr> for_dimensions,
                  llvm::ArrayRef<mlir::AffineExpr> for_symbols);

  friend bool operator==(const IndexingMap&, const IndexingMap&) = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const IndexingMap& map) {
    for (const Interval& bounds : map.dimensions) {
      hash = Hash::combine(std::move(hash), bounds.lower, bounds.upper);
    }
    return Hash::combine(std::move(hash), map.affine.getAsOpaquePointer());
  }

  mlir::AffineMap affine;
  Intervals dimensions;
  Intervals ranges;
  std::vector<RuntimeVariable> runtimes;
  std::vector<DomainConstraint> constraints;
};

// d0 to d(count - 1).
Exprs DimensionVariables(mlir::MLIRContext* context, size_t count);

// Follows `consumer` and then `producer`, without simplifying.
IndexingMap Compose(const IndexingMap& consumer, const IndexingMap& producer);

// "(d0, d1)[s0]{rt0} -> (d0 + rt0, s0)". `dimension_name` renames the only dimension.
std::string FormatMap(const IndexingMap& map, std::string_view dimension_name = "");
// "d0 in [0, 9], d0 mod 2 in [0, 0]", or "empty".
std::string FormatDomain(const IndexingMap& map);

}  // namespace hlod::indexing
