#include "tuner/cli/run_length_options.h"

#include <cstdint>

namespace autotune {

RunLength ReadRunLength(const Options& options, bool can_see_epochs) {
  if (options.Has("steps"))
    options.Refuse({"samples", "epochs"}, "--steps already sets the length");
  if (!options.Has("samples") && !can_see_epochs)
    options.Refuse({"epochs"}, "it needs --samples, the size of an epoch");
  constexpr int64_t kMost = int64_t{1} << 52;
  return {options.Count("steps", 1, kMost), options.Count("samples", 1, kMost),
          options.Count("epochs").value_or(1)};
}

}  // namespace autotune
