// What element types and the well-known custom-call targets mean.

#include "daemon/features/words/glossary.h"

#include <array>
#include <utility>

#include <absl/strings/str_format.h>

namespace hlod::features {
namespace {

std::string_view FloatFormatOf(ElementType type) {
  switch (type) {
    case ElementType::kF16:
      return "e5m10";
    case ElementType::kBF16:
      return "e8m7";
    case ElementType::kF32:
      return "e8m23";
    case ElementType::kF64:
      return "e11m52";
    default:
      return NameOf(type).substr(2);  // The narrow floats are named after their format.
  }
}

std::string MeaningOfFloat(ElementType type) {
  const std::string_view format = FloatFormatOf(type);
  const size_t m = format.find('m');
  const std::string_view mantissa = format.substr(m + 1);
  return absl::StrFormat("%d-bit float with %s exponent and %s mantissa bits%s", BitWidth(type),
                         format.substr(1, m - 1),
                         mantissa.substr(0, mantissa.find_first_not_of("0123456789")),
                         format.find("fn") == std::string_view::npos ? "" : ", and no infinities");
}

}  // namespace

std::string MeaningOf(ElementType type) {
  const int bits = BitWidth(type);
  if (IsFloat(type)) return MeaningOfFloat(type);
  if (IsComplex(type)) return absl::StrFormat("complex number of two %d-bit floats", bits / 2);
  if (IsSigned(type)) return absl::StrFormat("%d-bit signed integer", bits);
  if (IsUnsigned(type)) return absl::StrFormat("%d-bit unsigned integer", bits);
  if (type == ElementType::kPred) return "true or false, stored in a byte";
  if (type == ElementType::kToken) return "token, which orders side effects and holds no data";
  return type == ElementType::kOpaque ? "opaque handle" : "";
}

std::string_view MeaningOfTarget(std::string_view target) {
  // By prefix, so the longer of two comes first.
  static constexpr auto kTargets = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"__cublas$lt$matmul$f8", "cuBLASLt FP8 matmul"},
      {"__cublas$lt$", "cuBLASLt matmul"},
      {"__cublas$gemm", "cuBLAS matmul"},
      {"__cublas$triangularSolve", "cuBLAS triangular solve"},
      {"__cudnn$convBackwardInput", "cuDNN convolution, gradient of the input"},
      {"__cudnn$convBackwardFilter", "cuDNN convolution, gradient of the kernel"},
      {"__cudnn$conv", "cuDNN convolution"},
      {"__cudnn$fmha", "cuDNN fused attention"},
      {"__cudnn$norm", "cuDNN normalisation"},
      {"__cub$DeviceRadixSort", "CUB radix sort"},
      {"__cusolver$", "cuSOLVER routine"},
      {"cusolver", "cuSOLVER routine"},
      {"lapack_", "LAPACK routine"},
      {"__onednn$", "oneDNN routine"},
      {"__gpu$TopK", "top-k kernel"},
      {"TopK", "top-k"},
      {"__gpu$xla.gpu.triton", "hand-written Triton kernel"},
      {"mosaic_gpu", "Pallas kernel"},
      {"tpu_custom_call", "Pallas kernel"},
      {"xla_ffi_python_", "callback into Python"},
      {"xla_python_", "callback into Python"},
      {"AllocateBuffer", "uninitialised buffer"},
      {"Sharding", "sharding constraint"},
      {"SPMDFullToShardShape", "entry into manual sharding"},
      {"SPMDShardToFullShape", "exit from manual sharding"},
  });
  for (const auto& [prefix, meaning] : kTargets) {
    if (target.starts_with(prefix)) return meaning;
  }
  return "";
}

}  // namespace hlod::features
