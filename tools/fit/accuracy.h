// How far estimates are from measurements. Each `estimates` is parallel to its samples.

#pragma once

#include <span>
#include <string>

#include "tools/fit/samples.h"

namespace hlod::fit {

// The percentage by which the larger exceeds the smaller, so half and double are equally wrong.
double ErrorPercent(double estimate, double measured);

// A Markdown table of the errors by kind of kernel, of whole models, and of picking tiles.
std::string AccuracyTable(std::span<const Sample> samples, std::span<const double> estimates);

// A line for each of the `count` worst estimates, with the terms and the work behind it.
std::string WorstMisses(std::span<const Sample> samples, const target::Device& device,
                        const target::ModelConstants& constants, size_t count);

}  // namespace hlod::fit
