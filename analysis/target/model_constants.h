// The fitted constants of hlod's kernel model. `model_constants.def` says what each means.

#pragma once

namespace hlod::target {

// As constructed, it holds the first guesses.
struct ModelConstants {
#define HLOD_CONSTANT(name, guess, meaning) double name = guess;
#include "analysis/target/model_constants.def"
#undef HLOD_CONSTANT
};

const ModelConstants& FittedConstants();

}  // namespace hlod::target
