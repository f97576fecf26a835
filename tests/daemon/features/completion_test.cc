// Completion and signature help, on lines that are half typed.

#include "daemon/features/completion.h"

#include <doctest/doctest.h>

#include "daemon/features/signature_help.h"
#include "tests/daemon/features/editor.h"

namespace hlod::features {
namespace {

Editor Typing(const std::string& line) {
  return Editor(
      "sum {\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n c = add(a, b)\n}\n"
      "ENTRY main {\n %x = f32[4,8] parameter(0)\n %pair = (f32[], s32[]) parameter(1)\n " +
      line + "\n %later = f32[4,8] negate(%x)\n}\n");
}

// The labels, each between spaces.
std::string Offers(const std::string& line) {
  const Editor editor = Typing(line);
  std::string labels = " ";
  for (const auto& item : Complete(editor.context(), editor.cursor()).items) {
    labels += item.label + " ";
  }
  return labels;
}

// The line after the item is accepted.
std::string Accept(const std::string& line, std::string_view label, bool snippets = false) {
  Editor editor = Typing(line);
  editor.client.snippets = snippets;
  for (const auto& item : Complete(editor.context(), editor.cursor()).items) {
    if (item.label != label) continue;
    const std::string text = editor.With({*item.text_edit});
    const size_t begin = text.find("parameter(1)\n ", text.find("%pair")) + 14;
    return text.substr(begin, text.find("\n %later") - begin);
  }
  return "not offered";
}

TEST_CASE("operands are the names above in the same computation, nearest first") {
  CHECK(Offers("y = f32[4,8] add(^") == " pair x ");
  CHECK(Offers("y = f32[4,8] add(%x, %p^)") == " pair ");
  CHECK(Offers("y = f32[4,8] add(x,\n  ^") == " pair x ");
  CHECK(Offers("y = f32[] negate(%pair#^") == " pair#0 pair#1 ");
  CHECK(Offers("y = f32[4,8] negate(x), control-predecessors={^") == " pair x ");
  CHECK(Accept("y = f32[4,8] negate(^)", "x") == "y = f32[4,8] negate(%x)");
  CHECK(Accept("y = f32[4,8] negate(%^)", "x") == "y = f32[4,8] negate(%x)");
}

TEST_CASE("opcodes follow a shape, and bring their required attributes") {
  CheckHolds(Offers("y = f32[4]{0} ^"), " reduce ");
  CheckHolds(Offers("y = (f32[4], s32[]) tu^"), " tuple ");
  CheckLacks(Offers("y = ^"), " reshape ");
  CHECK(Accept("y = f32[4] red^", "reduce", true) ==
        "y = f32[4] reduce($1), dimensions={$2}, to_apply=$3");
  CHECK(Accept("y = f32[4] red^", "reduce") == "y = f32[4] reduce");
  CHECK(Accept("y = f32[4] ne^(x)", "negate", true) == "y = f32[4] negate(x)");
}

TEST_CASE("attributes are those of the opcode that are not written yet") {
  const std::string offers = Offers("y = f32[4] reduce(x, x), ^, dimensions={1}");
  CHECK(offers.starts_with(" to_apply "));
  CheckHolds(offers, " metadata ");
  CheckLacks(offers, " dimensions ");
  CheckLacks(offers, " window ");
  CHECK(Offers("y = pred[4,8] compare(x, x), direction=^") == " EQ NE LT LE GT GE ");
  CHECK(Offers("y = f32[4] reduce(x, x), dimensions={1}, to_apply=^") == " sum ");
  CheckLacks(Offers("y = f32[4,4] dot(x, x), algorithm=^"), "rng_");
}

TEST_CASE("the inferred shape is offered for one that is missing, begun or wrong") {
  const std::string done = "y = f32[8,4] transpose(x), dimensions={1,0}";
  for (const char* shape : {"^", "^ ", "f3^ ", "s32[^7] "}) {
    const std::string line = std::string("y = ") + shape + "transpose(x), dimensions={1,0}";
    CHECK_MESSAGE(Accept(line, "f32[8,4]") == done, line);
  }
}

TEST_CASE("nothing is offered in strings, comments, literals and sizes") {
  for (const char* line : {"y = f32[] negate(x), metadata={op_name=\"a, ^\"}", "// add(^",
                           "y = f32[] constant(^)", "y = f32[4,^"}) {
    CHECK_MESSAGE(Offers(line) == " ", line);
  }
}

std::string ActiveOperand(const std::string& line) {
  const Editor editor = Typing(line);
  const auto help = SignatureHelp(editor.context(), editor.cursor());
  return help ? help->parameters.at(help->active_parameter).label : "none";
}

TEST_CASE("signature help follows the operand under the cursor") {
  CHECK(ActiveOperand("y = f32[4,8] clamp(x, x, ^") == "max");
  CHECK(ActiveOperand("y = f32[4,8] add(f32[4,8]{1,0} ^") == "lhs");
  CHECK(ActiveOperand("y = f32[4,8] add(x, clamp(^") == "min");
  CHECK(ActiveOperand("y = reduce(x, ^x, x, x), dimensions={}, to_apply=sum") == "inputs...");
  CHECK(ActiveOperand("y = reduce(x, x, ^x, x), dimensions={}, to_apply=sum") == "inits...");
  CHECK(ActiveOperand("y = f32[] call(x, ^x), to_apply=sum") == "b: f32[]");
  CHECK(ActiveOperand("y = f32[4,8] negate(x), ^") == "none");
}

}  // namespace
}  // namespace hlod::features
