#pragma once

#include <optional>

#include "search/domain/measurement.h"
#include "search/domain/trial.h"

namespace autotune {

// Something that can time a config: the worker, or a table that stands in for the hardware.
class Probe {
 public:
  virtual ~Probe() = default;

  // Nothing if the user interrupted it.
  virtual std::optional<Measurement> Run(const Trial& trial) = 0;
};

}  // namespace autotune
