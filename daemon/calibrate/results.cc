#include "daemon/calibrate/results.h"

#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

namespace hlod::calibrate {

std::string CalibrationFile(const Results& results) {
  const Card& card = results.card;
  nlohmann::ordered_json file = {
      {"format", "hlod-calibration"},
      {"version", 1},
      {"device",
       {{"name", card.name},
        {"architecture", absl::StrFormat("%d.%d", card.major, card.minor)},
        {"cores", card.cores},
        {"clock_ghz", card.clock_ghz},
        {"memory_bytes_per_s", card.memory_bytes_per_s},
        {"memory_bytes", card.memory_bytes},
        {"l2_bytes", card.l2_bytes},
        {"warp_size", card.warp_size},
        {"threads_per_block", card.threads_per_block},
        {"threads_per_core", card.threads_per_core},
        {"blocks_per_core", card.blocks_per_core},
        {"shared_bytes_per_block", card.shared_bytes_per_block},
        {"shared_bytes_per_block_optin", card.shared_bytes_per_block_optin},
        {"shared_bytes_per_core", card.shared_bytes_per_core},
        {"registers_per_core", card.registers_per_core},
        {"registers_per_block", card.registers_per_block}}},
      {"measured", results.measured}};
  file["measured"]["gemm_flops"] = results.gemm_flops;
  return file.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace hlod::calibrate
