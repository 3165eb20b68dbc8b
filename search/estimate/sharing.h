#pragma once

#include <cstdint>
#include <string>

#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/step_trace.h"

namespace autotune {

// How a config spreads a traced step over its replicas.
struct Sharing {
  double replicas = 1;
  // From 1 on the optimizer's state is sharded, from 2 the gradients, and at 3 the weights.
  int64_t stage = 0;
  bool has_server = false;
};

inline Sharing SharingOf(const Config& config, int64_t usual_stage) {
  const int64_t replicas = Count(config, knob::kReplicas);
  if (replicas == 1) return {};
  const std::string strategy = Text(config, knob::kStrategy);
  return {static_cast<double>(replicas),
          Count(config, knob::kZeroStage, strategy == "sharded" ? usual_stage : 0),
          strategy == "parameter_server"};
}

}  // namespace autotune
