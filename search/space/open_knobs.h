#pragma once

#include "search/domain/choices.h"
#include "search/domain/parallelism.h"
#include "search/space/survey.h"

namespace autotune {

// The values of the knobs that the user left open. Both functions return `listed` with those added.

// For a search: the values of the knob table or of the binding, and today's among them.
ChoicesByKnob WithSearchedValues(ChoicesByKnob listed, const Survey& survey,
                                 const BatchLimits& limits);

// For configs that are listed: today's value, unless that has to make way for the listed ones.
ChoicesByKnob WithTodaysValues(ChoicesByKnob listed, const Survey& survey,
                               const BatchLimits& limits);

}  // namespace autotune
