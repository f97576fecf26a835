#include "analysis/facts/target.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace hlod {
namespace {

// The "9.0a" of "module_0001.f.sm_9.0a_gpu_after_optimizations.txt", or the "gfx90a" of AMD's.
std::string_view ArchitectureIn(std::string_view file_name) {
  const std::string_view stem = file_name.substr(0, file_name.rfind("_gpu_after_optimizations"));
  if (stem.size() == file_name.size()) return {};
  if (size_t at = stem.rfind(".sm_"); at != std::string_view::npos) return stem.substr(at + 4);
  if (size_t at = stem.rfind(".gfx"); at != std::string_view::npos) return stem.substr(at + 1);
  return {};
}

Target TargetOn(std::shared_ptr<const target::Device> device, TargetSource source) {
  const Backend backend = device->is_gpu() ? Backend::kGpu : Backend::kCpu;
  return {.device = std::move(device), .source = source, .backend = backend};
}

Target ChooseTarget(const Options& options, const ModuleTraits& traits) {
  if (options.target) return TargetOn(options.target, TargetSource::kChosen);
  if (traits.backend == Backend::kCpu) {
    return TargetOn(target::FindDevice("cpu"), TargetSource::kDetected);
  }
  if (traits.backend == Backend::kTpu) {
    return {.device = target::DefaultGpu(), .backend = Backend::kTpu, .has_times = false};
  }
  if (options.dump_target) return TargetOn(options.dump_target, TargetSource::kDetected);
  if (auto device = target::FindArchitecture(ArchitectureIn(options.file_name))) {
    return TargetOn(std::move(device), TargetSource::kArchitecture);
  }
  if (traits.rocm) return TargetOn(target::FindDevice("mi200"), TargetSource::kAssumed);
  return {.device = target::DefaultGpu(), .backend = traits.backend};
}

void ApplyCpuSettings(const CpuSettings& settings, target::Device& cpu) {
  cpu.cores = settings.cores.value_or(cpu.cores);
  cpu.clock_ghz = settings.ghz.value_or(cpu.clock_ghz);
  if (settings.flops_per_cycle) {
    cpu.fpus_per_core = static_cast<int>(std::clamp(*settings.flops_per_cycle / 2, 1.0, 1e6));
  }
  if (settings.cache_bytes) {
    cpu.l2_bytes = static_cast<int64_t>(std::clamp(*settings.cache_bytes, 0.0, 1e18));
  }
  if (settings.gb_per_s) cpu.memory_bandwidth = *settings.gb_per_s * 1e9;
  cpu.scalar_f64_flops = cpu.scalar_flops() / 2;
}

std::shared_ptr<const target::Device> WithSettings(target::Device device, const Options& options) {
  if (!device.is_gpu()) ApplyCpuSettings(options.cpu, device);
  target::Links& links = device.links;
  links.gpus_per_node = options.network.gpus_per_node.value_or(links.gpus_per_node);
  links.nic_gb_per_s = options.network.nic_gb_per_s.value_or(links.nic_gb_per_s);
  device.Seal();
  return std::make_shared<const target::Device>(std::move(device));
}

}  // namespace

std::string Target::Label() const {
  if (!has_times) return "TPU";
  if (!device->is_gpu()) return device->name + " (nominal)";
  return assumed() ? device->name + " (assumed)" : device->name;
}

const Target& TargetOf(const ModuleFacts& facts) {
  return facts.Memo<Target>([&] {
    Target target = ChooseTarget(facts.options(), facts.traits());
    target.device = WithSettings(*target.device, facts.options());
    return target;
  });
}

}  // namespace hlod
