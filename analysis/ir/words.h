// Splits the space-separated lists of the opcode and attribute tables.

#pragma once

#include <string_view>
#include <vector>

#include <llvm/ADT/StringExtras.h>

namespace hlod {

inline std::vector<std::string_view> SplitWords(std::string_view list) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(list, words);
  return {words.begin(), words.end()};
}

}  // namespace hlod
