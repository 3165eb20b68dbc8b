#pragma once

#include <string>
#include <vector>

#include "probes/workloads/command/user_command.h"
#include "probes/workloads/common/route.h"
#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/measurement.h"

namespace autotune {

// The knobs that a flag or a switch may carry.
const std::vector<std::string>& FindableKnobs();

// The knobs that a first run has shown a command to have, besides those of its placeholders.
class FoundKnobs {
 public:
  FoundKnobs() = default;
  // A knob that is `listed` gets only the routes that can carry all its values.
  FoundKnobs(const UserCommand& command, const Measurement& first_run, const ChoicesByKnob& listed);

  // Their values in that run. A knob stays here when its routes have all been dropped.
  const Config& today() const { return today_; }

  // For each knob, the likeliest route that is left. The script's own flags come before a switch.
  Routes routes() const;

  // Gives up the knob's present route.
  void Drop(KnobName knob);

 private:
  Config today_;
  ByKnob<std::vector<Route>> candidates_;
};

}  // namespace autotune
