// Prints indexing maps in XLA's notation, where `/` is floor division.

#include <cstdlib>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "analysis/indexing/indexing_map.h"
#include "analysis/indexing/linear_sum.h"

namespace hlod::indexing {
namespace {

class MapPrinter {
 public:
  MapPrinter(const IndexingMap& map, std::string_view dimension_name)
      : map_(map), dimension_name_(dimension_name) {}

  std::string Dimension(size_t position) const {
    if (!dimension_name_.empty()) return std::string(dimension_name_);
    return absl::StrFormat("d%d", position);
  }

  std::string Symbol(size_t position) const {
    if (position < map_.ranges.size()) return absl::StrFormat("s%d", position);
    return absl::StrFormat("rt%d", position - map_.ranges.size());
  }

  std::string Expression(mlir::AffineExpr expr) const {
    const LinearSum sum = LinearSum::Of(expr);
    if (sum.terms.empty()) return std::to_string(sum.constant);
    std::string text;
    const auto append = [&text](int64_t sign, const std::string& part) {
      if (!text.empty()) {
        text += sign < 0 ? " - " : " + ";
      } else if (sign < 0) {
        text += "-";
      }
      text += part;
    };
    for (const auto& [atom, coefficient] : sum.terms) {
      std::string part = coefficient == 1 ? Atom(atom) : Enclosed(atom);
      if (std::abs(coefficient) != 1) part += " * " + std::to_string(std::abs(coefficient));
      append(coefficient, part);
    }
    if (sum.constant != 0) append(sum.constant, std::to_string(std::abs(sum.constant)));
    return text;
  }

 private:
  std::string Atom(mlir::AffineExpr atom) const {
    if (auto dimension = llvm::dyn_cast<mlir::AffineDimExpr>(atom)) {
      return Dimension(dimension.getPosition());
    }
    if (auto symbol = llvm::dyn_cast<mlir::AffineSymbolExpr>(atom)) {
      return Symbol(symbol.getPosition());
    }
    const char* operation = atom.getKind() == mlir::AffineExprKind::Mod ? "mod" : "/";
    return absl::StrFormat("%s %s %d", Enclosed(LeftOf(atom)), operation, RightConstantOf(atom));
  }

  std::string Enclosed(mlir::AffineExpr expr) const {
    const std::string text = Expression(expr);
    return llvm::isa<mlir::AffineBinaryOpExpr>(expr) ? "(" + text + ")" : text;
  }

  const IndexingMap& map_;
  std::string_view dimension_name_;
};

}  // namespace

std::string FormatMap(const IndexingMap& map, std::string_view dimension_name) {
  if (!map.defined()) return "undefined";
  const MapPrinter printer(map, dimension_name);
  std::vector<std::string> dimensions(map.dimensions.size());
  for (size_t i = 0; i < dimensions.size(); ++i) dimensions[i] = printer.Dimension(i);
  std::vector<std::string> ranges;
  std::vector<std::string> runtimes;
  for (size_t i = 0; i < map.symbol_count(); ++i) {
    (i < map.ranges.size() ? ranges : runtimes).push_back(printer.Symbol(i));
  }
  std::vector<std::string> results;
  for (mlir::AffineExpr result : map.results()) results.push_back(printer.Expression(result));

  std::string text = "(" + absl::StrJoin(dimensions, ", ") + ")";
  if (!ranges.empty()) text += "[" + absl::StrJoin(ranges, ", ") + "]";
  if (!runtimes.empty()) text += "{" + absl::StrJoin(runtimes, ", ") + "}";
  return text + " -> (" + absl::StrJoin(results, ", ") + ")";
}

std::string FormatDomain(const IndexingMap& map) {
  if (map.empty()) return "empty";
  const MapPrinter printer(map, "");
  std::vector<std::string> parts;
  const auto add = [&parts](const std::string& subject, Interval bounds) {
    parts.push_back(absl::StrFormat("%s in [%d, %d]", subject, bounds.lower, bounds.upper));
  };
  for (size_t i = 0; i < map.dimensions.size(); ++i) add(printer.Dimension(i), map.dimensions[i]);
  for (size_t i = 0; i < map.symbol_count(); ++i) {
    add(printer.Symbol(i), map.BoundsOf(mlir::getAffineSymbolExpr(i, map.context())));
  }
  for (const auto& [expr, bounds] : map.constraints) add(printer.Expression(expr), bounds);
  return absl::StrJoin(parts, ", ");
}

}  // namespace hlod::indexing
