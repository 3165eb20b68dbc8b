#pragma once

#include "probes/workloads/command/user_command.h"
#include "search/domain/choices.h"
#include "search/domain/machine.h"
#include "search/domain/observed.h"
#include "search/space/knob_options.h"
#include "search/space/survey.h"

namespace autotune {

// The config that the command runs with today. Each knob's value comes from the first of these that
// has one: --baseline, a run of the command, the placeholder's default, and what is customary.
// `mapped` has the values that --map names. Throws InputError.
Today FindToday(const UserCommand& command, const KnobOptions& knobs, const ChoicesByKnob& mapped,
                const Observed& seen, const Machine& machine);

}  // namespace autotune
