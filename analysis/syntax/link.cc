#include "analysis/syntax/link.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_format.h>

#include "analysis/diagnostics/format.h"
#include "analysis/diagnostics/limits.h"
#include "analysis/diagnostics/rule_ids.h"
#include "analysis/syntax/chunk.h"
#include "analysis/syntax/module_linker.h"

namespace hlod::syntax {
namespace {

// Feeds items to a linker, and starts another where a new module begins.
class DocumentLinker {
 public:
  DocumentLinker(const std::shared_ptr<const SourceText>& text, Diagnostics& found)
      : text_(text), found_(found), current_(std::make_unique<ModuleLinker>(text, found)) {}

  void Add(const Chunk& chunk) {
    current_->StartChunk(chunk);
    size_t header = 0;
    size_t tables = 0;
    size_t opening = 0;
    size_t closing = 0;
    size_t instruction = 0;
    for (Item item : chunk.items) {
      if (modules_.size() > kMaxModules) return;
      if (after_separator_ && item != Item::kSeparator && item != Item::kHeader &&
          current_->IsComplete()) {
        NextModule(chunk);
      }
      switch (item) {
        case Item::kHeader:
          AddHeader(chunk, chunk.headers[header++]);
          break;
        case Item::kFrameTables:
          current_->AddFrameTables(chunk.frame_tables[tables++]);
          break;
        case Item::kOpening:
          current_->Open(opening++);
          break;
        case Item::kClosing:
          current_->Close(chunk.closings[closing++]);
          break;
        case Item::kInstruction:
          current_->AddInstruction(instruction++);
          break;
        case Item::kSeparator:
          break;
      }
      after_separator_ = item == Item::kSeparator;
    }
  }

  std::vector<LinkedModule> Finish() && {
    if (modules_.size() <= kMaxModules) FinishModule();
    if (modules_.size() > kMaxModules) {
      const Module& first_dropped = modules_[kMaxModules].editor.module();
      found_.emplace_back(
          Rule::kLimitExceeded, first_dropped.NameSpan(InstructionId(0)),
          absl::StrFormat(
              "the file has more than the limit of %s modules; the rest are not checked",
              FormatCount(kMaxModules)));
      modules_.resize(kMaxModules);
    }
    const bool explained = !found_.empty();
    if (modules_.empty() && !explained) {
      found_.emplace_back(Rule::kEmptyModule, Span(), "the text is empty: it holds no HLO module");
    }
    return std::move(modules_);
  }

 private:
  void AddHeader(const Chunk& chunk, const HeaderSyntax& header) {
    if (current_->HasContent()) {
      if (!after_separator_) {
        found_.emplace_back(Rule::kBadStructure, *text_->Locate(header.text.substr(0, 9)),
                            "a module starts in the middle of the text; to keep several in one "
                            "file, put a line '// -----' between them");
      }
      NextModule(chunk);
    }
    current_->AddHeader(header);
  }

  void NextModule(const Chunk& chunk) {
    current_->MarkIrregular();
    FinishModule();
    current_ = std::make_unique<ModuleLinker>(text_, found_);
    current_->MarkIrregular();
    current_->StartChunk(chunk);
  }

  void FinishModule() {
    if (std::optional<LinkedModule> module = std::move(*current_).Finish()) {
      modules_.push_back(*std::move(module));
    }
  }

  const std::shared_ptr<const SourceText>& text_;
  Diagnostics& found_;
  std::unique_ptr<ModuleLinker> current_;
  std::vector<LinkedModule> modules_;
  bool after_separator_ = false;
};

}  // namespace

std::vector<LinkedModule> Link(const std::shared_ptr<const SourceText>& text, Diagnostics& found) {
  DocumentLinker linker(text, found);
  for (size_t i = 0; i < text->chunks().size(); ++i) linker.Add(ChunkOf(*text, i));
  return std::move(linker).Finish();
}

bool MayHideParameter(const InstructionSyntax& syntax) {
  if (!syntax.broken || syntax.parameter_number >= 0) return false;
  if (syntax.opcode != Opcode::kUnknown) return syntax.opcode == Opcode::kParameter;
  const std::string_view text = syntax.text.substr(EndOf(syntax.name) - syntax.text.data());
  const size_t open = text.find('(');
  const bool number_follows = open < text.size() - 1 && IsDigit(text[open + 1]);
  return number_follows || text.find("parameter") != std::string_view::npos;
}

bool IsAsyncStep(Opcode opcode) {
  return HasTrait(opcode, static_cast<OpcodeTrait>(kStart | kDone)) ||
         opcode == Opcode::kAsyncUpdate;
}

}  // namespace hlod::syntax
