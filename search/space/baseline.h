#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "search/domain/config.h"
#include "search/space/space.h"
#include "search/space/space_builder.h"

namespace autotune {

// What the user runs today, or what a competent person would.
struct Baseline {
  // The same config at rising batch sizes, the last being the one wanted. There are several only
  // where the batch size is assumed: then the largest that fits and can be afforded stands in.
  std::vector<Config> candidates;
  bool given = false;                // The user named at least one of its knobs.
  bool may_win = true;               // It keeps to the batch limits and to the knobs' flags.
  std::vector<std::string> assumed;  // The knobs that were filled in.
};

// How open knobs are filled. A knob without an entry here takes its first choice.
struct BaselineDefaults {
  int64_t batch_size = 1;
  int64_t replicas = 1;  // On each node.
  int64_t cores = 1;     // Shared evenly among those.
  int64_t workers = 0;
  int64_t nodes = 1;
};

// `given` may lie outside the request's choices. Throws InputError if it cannot run.
Baseline MakeBaseline(const SpaceRequest& request, const Config& given,
                      const BaselineDefaults& defaults);

// For a table, whose rows are all that can run. Throws InputError if none matches `given`.
Baseline BaselineAmong(const Space& rows, const Config& given);

// For each mix of the `listed` knobs in the space, the config that fills the others by custom.
std::vector<Config> FillWithDefaults(const Space& space, const std::vector<std::string>& listed,
                                     const BaselineDefaults& defaults);

}  // namespace autotune
