#include "analysis/tiling/unknown_words.h"

#include <algorithm>
#include <span>

#include "analysis/diagnostics/spelling.h"

namespace hlod::tiling {
namespace {

enum class KeyType : uint8_t { kOpaque, kIntegers, kKind, kFusion, kBlockLevel, kTiles, kGemm };

struct KnownKey {
  std::string_view name;
  KeyType type = KeyType::kOpaque;
};

constexpr KnownKey kFusionKeys[] = {
    {"fusion_backend_config", KeyType::kFusion},
    {"kind", KeyType::kKind},
    {"block_level_fusion_config", KeyType::kBlockLevel},
    {"triton_gemm_config", KeyType::kGemm},
    {"custom_fusion_config"},
    {"cudnn_fusion_config"},
    {"dynamic_memcpy_config"},
    {"operation_queue_id"},
    {"wait_on_operation_queues"},
    {"force_earliest_schedule"},
    {"reification_cost"},
    {"device_type"},
};

constexpr KnownKey kBlockLevelKeys[] = {
    {"output_tiles", KeyType::kTiles},
    {"output_tile_sizes", KeyType::kIntegers},
    {"num_warps", KeyType::kIntegers},
    {"num_ctas", KeyType::kIntegers},
    {"num_stages", KeyType::kIntegers},
    {"is_tma_allowed"},
    {"is_warp_specialization_allowed"},
    {"waves_per_eu"},
    {"num_tiles_per_pid"},
    {"group_size"},
};

constexpr KnownKey kTileKeys[] = {{"sizes", KeyType::kIntegers}};

constexpr KnownKey kGemmKeys[] = {
    {"block_m", KeyType::kIntegers},
    {"block_n", KeyType::kIntegers},
    {"block_k", KeyType::kIntegers},
    {"split_k", KeyType::kIntegers},
    {"num_warps", KeyType::kIntegers},
    {"num_ctas", KeyType::kIntegers},
    {"num_stages", KeyType::kIntegers},
    {"is_tma_allowed"},
    {"is_warp_specialization_allowed"},
    {"waves_per_eu"},
    {"group_size"},
};

constexpr KnownKey kTritonKinds[] = {{"__triton"},
                                     {"__triton_gemm"},
                                     {"__triton_softmax"},
                                     {"__triton_nested_gemm_fusion"},
                                     {"__triton_collective"}};

class WordFinder {
 public:
  void VisitObject(const ConfigValue& object, std::span<const KnownKey> keys) {
    for (const ConfigValue& member : object.members) {
      if (const KnownKey* key = Recognize(UnknownWord::Role::kKey, member.key, keys)) {
        VisitValue(member, key->type);
      }
    }
  }

  std::vector<UnknownWord> found;

 private:
  const KnownKey* Recognize(UnknownWord::Role role, std::string_view written,
                            std::span<const KnownKey> known) {
    const auto match = std::ranges::find_if(
        known, [written](const KnownKey& key) { return SpellsKey(written, key.name); });
    if (match != known.end()) return &*match;
    if (written.empty()) return nullptr;
    SpellingCorrector corrector(written);
    for (const KnownKey& key : known) corrector.Offer(key.name);
    found.push_back({role, written, corrector.best().value_or("")});
    return nullptr;
  }

  void VisitValue(const ConfigValue& value, KeyType type) {
    switch (type) {
      case KeyType::kOpaque:
        break;
      case KeyType::kIntegers:
        if (value.kind == ConfigValue::Kind::kScalar && !value.integer()) {
          found.push_back({UnknownWord::Role::kInteger, value.text, ""});
        }
        for (const ConfigValue& element : value.members) VisitValue(element, type);
        break;
      case KeyType::kKind:
        Recognize(UnknownWord::Role::kKind, value.text, kTritonKinds);
        break;
      case KeyType::kFusion:
        VisitObject(value, kFusionKeys);
        break;
      case KeyType::kBlockLevel:
        VisitObject(value, kBlockLevelKeys);
        break;
      case KeyType::kTiles:
        for (const ConfigValue& tile : value.members) VisitObject(tile, kTileKeys);
        break;
      case KeyType::kGemm:
        VisitObject(value, kGemmKeys);
        break;
    }
  }
};

}  // namespace

std::vector<UnknownWord> UnknownWordsIn(const ConfigText& config) {
  WordFinder finder;
  if (config.top["block_m"]) {
    finder.VisitObject(config.top, kGemmKeys);
  } else {
    finder.VisitObject(config.top, kFusionKeys);
  }
  return std::move(finder.found);
}

}  // namespace hlod::tiling
