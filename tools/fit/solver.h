// Fits the model's constants to timed kernels.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/fit/samples.h"

namespace hlod::fit {

struct Constant {
  std::string_view name;
  double target::ModelConstants::* value;
};
std::span<const Constant> AllConstants();

// Minimises a robust loss on the logarithm of estimate over measurement. It always starts from the
// first guesses, and is drawn weakly back to them, so earlier fits have no say in the result.
target::ModelConstants Fit(std::span<const Sample* const> samples, const target::Device& device);

// For each sample, the estimate of a fit that saw no sample of its program.
std::vector<double> CrossValidate(std::span<const Sample> samples, const target::Device& device,
                                  int folds);

// The content of `fitted_constants.inc`.
std::string ConstantsFile(const target::ModelConstants& constants, const target::Device& device);

}  // namespace hlod::fit
