// The values that LSP's language features return. Names and numbers follow LSP 3.17, and an empty
// string or list stands for an optional field that is left out. `json.h` converts them.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "protocol/position.h"

namespace hlod::protocol {

struct MarkupContent {
  bool markdown = false;
  std::string value;
};

struct TextEdit {
  Range range;
  std::string new_text;
};

struct WorkspaceEdit {
  std::map<std::string, std::vector<TextEdit>> changes;  // By URI.
};

enum class DiagnosticSeverity : uint8_t { kError = 1, kWarning, kInformation, kHint };

struct RelatedInformation {
  Location location;
  std::string message;
};

struct Diagnostic {
  Range range;
  DiagnosticSeverity severity = DiagnosticSeverity::kError;
  std::string code;
  std::string code_href;
  std::string message;
  std::vector<RelatedInformation> related;
};

struct Hover {
  MarkupContent contents;
  Range range;
};

struct InlayHint {
  Position position;
  std::string label;
  std::string tooltip;  // Plain text.
  bool padding_left = false;
  bool padding_right = false;
};

enum class HighlightKind : uint8_t { kText = 1, kRead, kWrite };

struct DocumentHighlight {
  Range range;
  HighlightKind kind = HighlightKind::kText;
};

struct PreparedRename {
  Range range;
  std::string placeholder;
};

// Only kinds of LSP's first version, which every client knows.
enum class SymbolKind : uint8_t {
  kModule = 2,
  kNamespace = 3,
  kMethod = 6,
  kProperty = 7,
  kField = 8,
  kFunction = 12,
  kVariable = 13,
  kConstant = 14,
};

// The server flattens these for a client without `hierarchical_symbols`.
struct DocumentSymbol {
  std::string name;
  std::string detail;
  SymbolKind kind = SymbolKind::kVariable;
  Range range;
  Range selection_range;
  std::vector<DocumentSymbol> children;
};

struct FoldingRange {
  uint32_t start_line = 0;
  uint32_t end_line = 0;
  std::string kind;  // "comment", "imports" or "region".
};

// Each range holds the one before it. Never empty.
struct SelectionRange {
  std::vector<Range> innermost_first;
};

struct CallHierarchyItem {
  std::string name;
  std::string detail;
  SymbolKind kind = SymbolKind::kFunction;
  std::string uri;
  Range range;
  Range selection_range;
};

struct IncomingCall {
  CallHierarchyItem from;
  std::vector<Range> from_ranges;
};

struct OutgoingCall {
  CallHierarchyItem to;
  std::vector<Range> from_ranges;
};

struct SemanticTokensLegend {
  std::vector<std::string> token_types;
  std::vector<std::string> token_modifiers;
};

// Five numbers for each token, relative to the token before. The server adds result ids and deltas.
struct SemanticTokens {
  std::vector<uint32_t> data;
};

enum class CompletionKind : uint8_t {
  kText = 1,
  kFunction = 3,
  kField = 5,
  kVariable = 6,
  kClass = 7,
  kModule = 9,
  kProperty = 10,
  kValue = 12,
  kEnum = 13,
  kKeyword = 14,
  kSnippet = 15,
};

struct CompletionItem {
  std::string label;
  CompletionKind kind = CompletionKind::kText;
  std::string detail;
  MarkupContent documentation;
  std::string sort_text;
  std::string filter_text;
  std::optional<TextEdit> text_edit;
  bool snippet = false;
  bool preselect = false;
};

struct CompletionList {
  bool is_incomplete = false;
  std::vector<CompletionItem> items;
};

struct ParameterInformation {
  std::string label;  // A part of the signature's label.
  // Where that part lies, in code units. Only for a client with `signature_label_offsets`.
  std::optional<std::pair<uint32_t, uint32_t>> offsets;
  MarkupContent documentation;
};

// An opcode has one signature.
struct SignatureHelp {
  std::string label;
  MarkupContent documentation;
  std::vector<ParameterInformation> parameters;
  uint32_t active_parameter = 0;
};

// All of hlod's commands take one argument: `{textDocument: {uri}, position}`.
struct Command {
  std::string title;
  std::string command;
  std::string uri;
  Position position;
};

struct CodeAction {
  std::string title;
  std::string kind;  // "quickfix", "refactor.extract".
  std::vector<Diagnostic> diagnostics;
  bool is_preferred = false;
  std::optional<WorkspaceEdit> edit;
  std::optional<Command> command;
};

}  // namespace hlod::protocol
