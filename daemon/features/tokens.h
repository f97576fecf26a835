// Cuts any text into tokens. Unlike the parser's lexer it keeps comments and refuses nothing, since
// it reads lines that are still being typed.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hlod::features {

struct Token {
  enum class Kind : uint8_t {
    kWord,  // A name with its `%` and `#n`, a keyword or a number.
    kString,
    kComment,
    kOpen,
    kClose,
    kOther,  // One byte.
  };

  size_t end() const { return begin + text.size(); }

  Kind kind = Kind::kOther;
  std::string_view text;
  size_t begin = 0;  // In the text that is read.
};

class TokenReader {
 public:
  explicit TokenReader(std::string_view text) : text_(text) {}

  std::optional<Token> Next();

 private:
  size_t EndOfString() const;
  size_t EndOfComment() const;
  size_t EndOfWord() const;

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace hlod::features
