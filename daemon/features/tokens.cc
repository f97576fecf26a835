#include "daemon/features/tokens.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "analysis/ir/scan.h"

namespace hlod::features {

std::optional<Token> TokenReader::Next() {
  while (at_ < text_.size() && absl::ascii_isspace(text_[at_])) ++at_;
  if (at_ == text_.size()) return std::nullopt;
  const std::string_view rest = text_.substr(at_);
  const char first = rest.front();
  Token::Kind kind = Token::Kind::kOther;
  size_t end = at_ + 1;
  if (first == '"' || first == '\'') {
    kind = Token::Kind::kString;
    end = EndOfString();
  } else if (rest.starts_with("//") || rest.starts_with("/*")) {
    kind = Token::Kind::kComment;
    end = EndOfComment();
  } else if (first == '(' || first == '[' || first == '{') {
    kind = Token::Kind::kOpen;
  } else if (first == ')' || first == ']' || first == '}') {
    kind = Token::Kind::kClose;
  } else if (first == '%' || (IsWordPart(first) && !rest.starts_with("->"))) {
    kind = Token::Kind::kWord;
    end = EndOfWord();
  }
  const Token token = {kind, text_.substr(at_, end - at_), at_};
  at_ = end;
  return token;
}

size_t TokenReader::EndOfString() const {
  for (size_t at = at_ + 1; at < text_.size(); ++at) {
    if (text_[at] == text_[at_]) return at + 1;
    if (text_[at] == '\\') ++at;
  }
  return text_.size();
}

size_t TokenReader::EndOfComment() const {
  if (text_[at_ + 1] == '/') return std::min(text_.find_first_of("\r\n", at_), text_.size());
  const size_t closing = text_.find("*/", at_ + 2);
  return closing == std::string_view::npos ? text_.size() : closing + 2;
}

size_t TokenReader::EndOfWord() const {
  size_t end = at_ + 1;
  while (end < text_.size() && (IsWordPart(text_[end]) || text_[end] == '#')) ++end;
  return end;
}

}  // namespace hlod::features
