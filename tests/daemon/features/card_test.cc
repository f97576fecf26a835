#include "daemon/features/card.h"

#include <doctest/doctest.h>

#include "daemon/features/words/glossary.h"

namespace hlod::features {
namespace {

TEST_CASE("text never becomes Markdown") {
  CHECK(Phrase("[a](command:x) <b> *c* ~1 ~2 http://d &lt; _e_ f_g").Markdown(false) ==
        R"([a]\(command:x) \<b> \*c\* \~1 \~2 http\://d \&lt; \_e\_ f_g)");
  CHECK(Phrase().Quote("a`](x)").Markdown(false) == "`` a`](x) ``");
  CHECK(Phrase().Quote("a|b").Markdown(true) == "`a\\|b`");
  CHECK(Phrase().Quote("a", "file:///b(c)").Markdown(false) == "[`a`](file:///b%28c%29)");
  CHECK(Phrase().Quote("a\n\x1b[2J").PlainText().find_first_of("\n\x1b") == std::string::npos);
}

TEST_CASE("rows align, continue one another, and are left out when empty") {
  Card card;
  card.Lead("title");
  card.Row("Source", "one");
  card.Row("Source", "two");
  card.Row("Nothing", "");
  card.Row("In", "three");
  CHECK(card.Render(CardFormat::kPlainText) ==
        "title\n\nSource  one\n        two\nIn      three\n");
  CHECK(card.Render(CardFormat::kMarkdown) ==
        "title  \n\n**Source**: one  \ntwo  \n**In**: three  \n");
}

TEST_CASE("every word of the language has a meaning") {
  for (const OpcodeInfo& info : AllOpcodes()) CHECK_FALSE(MeaningOf(info.opcode).empty());
  for (int attr = 0; attr < static_cast<int>(Attr::kUnknown); ++attr) {
    CHECK_FALSE(MeaningOf(static_cast<Attr>(attr)).empty());
  }
  for (ElementType type : AllElementTypes()) CHECK_FALSE(MeaningOf(type).empty());
  CHECK(MeaningOf(ElementType::kF8e4m3b11fnuz) ==
        "8-bit float with 4 exponent and 3 mantissa bits, and no infinities");
}

}  // namespace
}  // namespace hlod::features
