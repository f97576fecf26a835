#include "daemon/features/text_table.h"

#include <algorithm>
#include <utility>

#include <llvm/Support/Unicode.h>

#include "analysis/diagnostics/format.h"

namespace hlod::features {
namespace {

size_t WidthOnTerminal(const std::string& cell) {
  const int width = llvm::sys::unicode::columnWidthUTF8(cell);
  return width < 0 ? cell.size() : width;
}

}  // namespace

TextTable::TextTable(std::vector<Column> columns) : rows_(1) {
  for (Column& column : columns) {
    alignments_.push_back(column.align);
    rows_.front().push_back(std::move(column.heading));
  }
}

void TextTable::Add(std::vector<std::string> cells) {
  cells.resize(alignments_.size());
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back(std::move(cells));
}

std::string TextTable::Render() const {
  std::vector<std::string> lines(rows_.size());
  for (size_t column = 0; column < alignments_.size(); ++column) {
    size_t width = 0;
    for (size_t row = 1; row < rows_.size(); ++row) {
      width = std::max(width, WidthOnTerminal(rows_[row][column]));
    }
    if (width == 0) continue;
    width = std::max(width, WidthOnTerminal(rows_.front()[column]));
    for (size_t row = 0; row < rows_.size(); ++row) {
      const std::string& cell = rows_[row][column];
      const std::string padding(width - WidthOnTerminal(cell), ' ');
      lines[row] += alignments_[column] == Align::kLeft ? cell + padding : padding + cell;
      lines[row] += "  ";
    }
  }
  std::string text;
  for (std::string& line : lines) {
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + "\n";
  }
  return text;
}

}  // namespace hlod::features
