// A document open in an editor, for the tests of features.

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/features/context.h"
#include "protocol/messages.h"
#include "tests/support/hlo.h"

namespace hlod::features {

class Editor {
 public:
  // `^` marks positions and `«` `»` spans. The text may be broken. It is analysed at once.
  explicit Editor(std::string_view text, const Options& options = {});

  Context context() const;
  protocol::Position cursor(size_t index = 0) const;
  // The position where `piece` first stands.
  protocol::Position Find(std::string_view piece) const;
  protocol::Range Everything() const { return context().RangeOf({0, snapshot->text().size()}); }
  std::vector<protocol::Range> MarkedRanges() const;
  std::string TextOf(protocol::Range range) const;
  // The text after edits that are in text order.
  std::string With(const std::vector<protocol::TextEdit>& edits) const;
  // The plain text of the hover; empty when there is none.
  std::string HoverAt(protocol::Position position) const;

  // Replaces the first `piece`. The analysis lags, and its snapshot is cancelled, until `Analyse`.
  void Replace(std::string_view piece, std::string_view replacement);
  void Analyse();

  test::MarkedText marked;
  std::shared_ptr<const Snapshot> snapshot;
  std::shared_ptr<const Snapshot> analysed;
  protocol::ClientCapabilities client;
  workspace::Settings settings;
  std::unique_ptr<workspace::SourcePaths> sources = std::make_unique<workspace::SourcePaths>();
  std::string uri = "untitled:step";
};

// A scheduled GPU module: a large reduction, a large and a tiny loop fusion, and frame tables.
std::string CompiledModule();

// Passes when `text` holds `piece`, and shows both when it does not.
void CheckHolds(const std::string& text, std::string_view piece);
void CheckLacks(const std::string& text, std::string_view piece);

}  // namespace hlod::features
