#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/given.h"
#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/finding.h"
#include "search/domain/knob_names.h"
#include "search/domain/liveness.h"
#include "search/domain/machine.h"
#include "search/domain/workload_traits.h"
#include "search/space/baseline.h"
#include "search/space/space.h"

namespace autotune {

// How one knob reaches a workload.
struct Binding {
  bool is_asked_for = false;       // The user wrote a placeholder for it.
  bool is_users_own = false;       // The user gave it its meaning, whatever the knob table says.
  std::optional<Choices> choices;  // If set, these are searched in place of the knob table's.
};

// The config that a workload runs with when it is left alone.
struct Today {
  Config config;
  std::vector<std::string> assumed;     // The knobs whose values are a guess.
  Config found;                         // The part of it that flags and switches can change.
  bool is_seen = false;                 // The workload has been run with it.
  std::optional<int64_t> global_batch;  // The one that this run showed.
};

// All that a workload says of itself for a problem to be posed.
struct Survey {
  std::optional<Machine> machine;  // It is absent if nothing runs on one.
  WorkloadTraits traits;

  std::vector<std::string> known;  // The knobs that the user may name.
  ByKnob<std::string> refusals;    // For a knob that it cannot be given, the reason and the remedy.
  ByKnob<Binding> bindings;        // The knobs that it can be given another value of.

  // Knobs that the user has listed, and for which a first run has yet to find a flag or a switch,
  // or whose flags and switches have all failed.
  std::vector<std::string> set_aside;
  Config tried_last;           // It is slow to try, so only the search's leader gets this change.
  std::vector<Config> offers;  // Changes of the training that are not allowed, and may well pay.

  Liveness liveness;

  std::optional<Today> today;
  BaselineDefaults defaults;     // How a knob is filled that is not listed.
  bool needs_first_run = false;  // A run of today's config would show more than is known.

  std::optional<Given<Space>> rows;     // If set, these are the only configs that it has.
  std::optional<int64_t> most_devices;  // A limit on those rows.

  std::vector<Finding> warnings;

  bool Takes(KnobName knob) const { return bindings.contains(knob); }
};

}  // namespace autotune
