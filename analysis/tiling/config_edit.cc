#include "analysis/tiling/config_edit.h"

#include <algorithm>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "analysis/tiling/config_text.h"
#include "analysis/tiling/symbolic_kernel.h"
#include "analysis/tiling/unknown_words.h"

namespace hlod::tiling {
namespace {

std::string_view MemberOrWhole(const ConfigValue& list, int index) {
  const bool has_it = index >= 0 && index < static_cast<int>(list.members.size());
  return has_it ? list.members[index].text : list.text;
}

std::string_view GemmSizeText(const ConfigValue& gemm, const TileConfig& config, int dimension) {
  if (dimension < 0) return gemm["block_m"].text;
  // Before it is mapped onto the root, the tile is m and n.
  bool is_n = dimension == 1;
  if (!config.tiling.outputs.empty()) {
    const Dims& sizes = config.tiling.outputs.front();
    const bool is_first = std::ranges::find(sizes, sizes[dimension]) == &sizes[dimension];
    is_n = sizes[dimension] == config.gemm->n && (config.gemm->m != config.gemm->n || !is_first);
  }
  return gemm[is_n ? "block_n" : "block_m"].text;
}

std::string_view OutputTileText(const ConfigValue& block_level, ConfigPlace place) {
  const ConfigValue& tiles = block_level["output_tiles"];
  if (!tiles) return MemberOrWhole(block_level["output_tile_sizes"], place.dimension);
  if (place.index >= static_cast<int>(tiles.members.size())) return tiles.text;
  const ConfigValue& tile = tiles.members[place.index];
  return tile["sizes"] ? MemberOrWhole(tile["sizes"], place.dimension) : tile.text;
}

std::string_view ContractedText(const KernelGraph& graph, ConfigPlace place) {
  const Instruction& dot = graph[graph.dots()[place.index]];
  const ConfigText own(dot);
  if (own.top["sizes"]) return MemberOrWhole(own.top["sizes"], place.dimension);
  const Instruction& lhs = graph.module().Operand(dot, 0);
  const std::string_view inner =
      lhs.Is(Opcode::kFusion) ? OutputTileText(ConfigText(lhs).block_level(), {}) : "";
  return inner.empty() ? dot.name() : inner;
}

// Empty when it is not written.
std::string_view TextOfPlace(const KernelGraph& graph, const TileConfig& config,
                             const Violation& violation) {
  const ConfigText text(*graph.carrier());
  const ConfigValue& fields = config.gemm ? text.gemm() : text.block_level();
  const auto field = [&fields](std::string_view name) {
    return fields[name] ? fields[name].text : fields.key;
  };
  const ConfigPlace place = violation.place;
  switch (place.field) {
    case ConfigPlace::Field::kKernel:
      return text.fusion()["kind"].text;
    case ConfigPlace::Field::kOutputTile:
      return config.gemm ? GemmSizeText(fields, config, place.dimension)
                         : OutputTileText(fields, place);
    case ConfigPlace::Field::kContracted:
      return config.gemm ? field("block_k") : ContractedText(graph, place);
    case ConfigPlace::Field::kNumWarps:
      return field("num_warps");
    case ConfigPlace::Field::kNumCtas:
      return field("num_ctas");
    case ConfigPlace::Field::kNumStages:
      return field("num_stages");
    case ConfigPlace::Field::kTma:
      return field("is_tma_allowed");
    case ConfigPlace::Field::kUnknownWord:
      return UnknownWordsIn(text).at(place.index).text;
  }
  return {};
}

// Edits the `backend_config` of one instruction.
class ConfigEditor {
 public:
  ConfigEditor(const Module& module, const Instruction& instruction,
               std::vector<Replacement>& edits)
      : module_(module), instruction_(instruction), text_(instruction), edits_(edits) {}

  void SetFusion(const TileConfig& wanted) {
    if (wanted.gemm) {
      const ConfigValue& gemm = text_.gemm();
      SetNumber(gemm, "block_m", wanted.gemm->m, text_.quote);
      SetNumber(gemm, "block_n", wanted.gemm->n, text_.quote);
      SetNumber(gemm, "block_k", wanted.gemm->k, text_.quote);
      SetNumber(gemm, "num_stages", wanted.num_stages, text_.quote);
      SetNumber(gemm, "num_warps", wanted.num_warps, text_.quote);
      if (gemm["num_ctas"]) SetNumber(gemm, "num_ctas", wanted.num_ctas, text_.quote);
      return AppendPending(gemm);
    }
    const ConfigValue& block = text_.block_level();
    const bool is_flat = wanted.spelling == ConfigSpelling::kFlatSizes;
    SetNumber(block, "num_warps", wanted.num_warps, text_.quote);
    if (is_flat) {
      SetList(block["output_tile_sizes"], wanted.tiling.outputs.front());
    } else {
      SetOutputTiles(wanted.tiling.outputs);
    }
    if (!is_flat || block["num_ctas"]) SetNumber(block, "num_ctas", wanted.num_ctas, "");
    if (!is_flat || block["num_stages"]) SetNumber(block, "num_stages", wanted.num_stages, "");
    if (block) return AppendPending(block);
    const std::string members = absl::StrJoin(std::exchange(pending_, {}), ",");
    pending_.push_back(Member("block_level_fusion_config", "{" + members + "}"));
    AppendPending(text_.fusion());
  }

  void SetInnerFusion(const Dims& sizes) {
    if (!text_.block_level()) return;
    SetOutputTiles({sizes});
    AppendPending(text_.block_level());
  }

  void SetDot(const Dims& sizes) {
    if (text_.top["sizes"]) return SetList(text_.top["sizes"], sizes);
    const std::string member = Member("sizes", List(sizes, text_.quote));
    if (text_.top.kind == ConfigValue::Kind::kObject) {
      pending_.push_back(member);
      AppendPending(text_.top);
    } else if (!instruction_.Has(Attr::kBackendConfig)) {
      const uint32_t end = module_.SpanOf(instruction_.syntax().text).end;
      edits_.push_back({{end, end}, ", backend_config={" + member + "}"});
    }
  }

 private:
  std::string Member(std::string_view key, const std::string& value) const {
    return absl::StrFormat("%s%s%s:%s", text_.quote, key, text_.quote, value);
  }

  static std::string List(const Dims& sizes, std::string_view quote) {
    std::vector<std::string> items;
    for (int64_t size : sizes) items.push_back(absl::StrFormat("%s%d%s", quote, size, quote));
    return "[" + absl::StrJoin(items, ",") + "]";
  }

  void Replace(const ConfigValue& value, std::string text) {
    if (value.text != text) edits_.push_back({module_.SpanOf(value.text), std::move(text)});
  }

  void SetNumber(const ConfigValue& object, std::string_view key, int64_t number,
                 std::string_view quote) {
    if (object[key]) return Replace(object[key], std::to_string(number));
    pending_.push_back(Member(key, absl::StrFormat("%s%d%s", quote, number, quote)));
  }

  void SetList(const ConfigValue& list, const Dims& sizes) {
    if (list.members.size() != sizes.size()) {
      return Replace(list, List(sizes, list.members.empty() ? text_.quote : list.members[0].quote));
    }
    for (size_t i = 0; i < sizes.size(); ++i) Replace(list.members[i], std::to_string(sizes[i]));
  }

  void SetOutputTiles(const std::vector<Dims>& tiles) {
    const ConfigValue& written = text_.block_level()["output_tiles"];
    const auto has_sizes = [](const ConfigValue& tile) { return static_cast<bool>(tile["sizes"]); };
    if (written.members.size() >= tiles.size() && std::ranges::all_of(written.members, has_sizes)) {
      for (size_t i = 0; i < tiles.size(); ++i) SetList(written.members[i]["sizes"], tiles[i]);
      return;
    }
    std::vector<std::string> items;
    items.reserve(tiles.size());
    for (const Dims& sizes : tiles) {
      items.push_back("{" + Member("sizes", List(sizes, text_.quote)) + "}");
    }
    const std::string list = "[" + absl::StrJoin(items, ",") + "]";
    if (written) return Replace(written, list);
    pending_.push_back(Member("output_tiles", list));
  }

  // Adds the members that were not there, as one edit before the closing brace.
  void AppendPending(const ConfigValue& object) {
    if (pending_.empty() || object.kind != ConfigValue::Kind::kObject) return;
    const uint32_t brace = module_.SpanOf(object.text).end - 1;
    const std::string members = absl::StrJoin(std::exchange(pending_, {}), ",");
    edits_.push_back({{brace, brace}, (object.members.empty() ? "" : ",") + members});
  }

  const Module& module_;
  const Instruction& instruction_;
  ConfigText text_;
  std::vector<Replacement>& edits_;
  std::vector<std::string> pending_;
};

}  // namespace

Span LocateViolation(const KernelGraph& graph, const TileConfig& config,
                     const Violation& violation) {
  const std::string_view text = TextOfPlace(graph, config, violation);
  const Module& module = graph.module();
  return text.empty() ? module.NameSpan(graph.carrier()->id()) : module.SpanOf(text);
}

std::vector<Replacement> RewriteConfig(const KernelGraph& graph, const TileConfig& wanted) {
  const Module& module = graph.module();
  std::vector<Replacement> edits;
  ConfigEditor(module, *graph.carrier(), edits).SetFusion(wanted);
  if (wanted.spelling == ConfigSpelling::kInnerFusions) {
    const SymbolicKernel kernel(graph);
    const Dims parameters = kernel.ParametersOf(wanted.tiling);
    for (const auto& [fusion, root] : graph.inner_fusions()) {
      if (kernel.nodes_of[root].empty()) continue;
      const Dims sizes = kernel.TileOf(kernel.nodes_of[root].front()).Sizes(parameters);
      ConfigEditor(module, graph[fusion], edits).SetInnerFusion(sizes);
    }
  } else if (!wanted.gemm) {
    for (size_t i = 0; i < graph.dots().size(); ++i) {
      ConfigEditor(module, graph[graph.dots()[i]], edits).SetDot(wanted.tiling.contracted[i]);
    }
  }
  return edits;
}

}  // namespace hlod::tiling
