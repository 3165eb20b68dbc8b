#pragma once

#include "probes/workloads/command/user_command.h"
#include "search/domain/measurement.h"
#include "search/space/knob_options.h"
#include "search/space/survey.h"

namespace autotune {

// Every probe of a command costs a start. So of the knobs that autotune has found, only those are
// searched that today's run shows a use for, and only over values that keep the training as it is
// or that the user has allowed. This adds their bindings to the survey, with what is to be tried
// last and what is to be offered.
void AddFoundKnobs(const UserCommand& command, const Measurement& today, const KnobOptions& knobs,
                   Survey& survey);

}  // namespace autotune
