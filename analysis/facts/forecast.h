// The kernels that XLA:GPU is likely to make of text that it has not yet fused.

#pragma once

#include "analysis/facts/module_facts.h"
#include "analysis/facts/timing.h"
#include "analysis/fusion/plan.h"

namespace hlod {

// Whether the module's times come from a forecast: its target is a GPU, and it is not compiled.
bool IsForecast(const ModuleFacts& facts);

// False when shardings are written but not yet applied, so that the times are for all the work on
// one device, without the collectives that partitioning will add. Quick.
bool TimesArePerDevice(const ModuleFacts& facts);

// The rest is for modules that are `IsForecast`.

// The kernels and their boundaries, by the instructions of unoptimised text for a GPU backend.
const fusion::Plan& ForecastPlanOf(const ModuleFacts& facts);

// Gives each kernel's time to the written instruction that ends it, and marks the other members as
// absorbed. An instruction that ends several kernels gets their sum, averaged over its calls.
void AddForecastKernels(const ModuleFacts& facts, Timing& timing);

}  // namespace hlod
