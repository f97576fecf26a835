#include "analysis/target/model_constants.h"

namespace hlod::target {

const ModelConstants& FittedConstants() {
  static constexpr ModelConstants kFitted = {
#include "analysis/target/fitted_constants.inc"
  };
  return kFitted;
}

}  // namespace hlod::target
