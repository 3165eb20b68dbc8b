#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/knob_table.h"
#include "search/domain/parallelism.h"
#include "search/space/survey.h"

namespace autotune {

// What the user said about the knobs.
struct KnobOptions {
  bool searches = false;  // If it is false, exactly the configs that are listed are to run.
  ChoicesByKnob listed;   // From the knobs' flags and --set.
  Config baseline;        // From --baseline.
  std::vector<ChoicesByKnob> rows;  // From --at.
  std::optional<Config> tuned;      // A tuned file's config, which is then the only one.
  ByKnob<std::string> origins;      // Where each of those knobs was named, for messages.
  BatchLimits limits;
  std::set<Changes> allowed;  // From --allow.

  // The listed knobs, and those of the rows with the values of all rows.
  ChoicesByKnob Named() const;
};

// Throws InputError, which starts with `origin`, unless the knob is among `known`.
void RequireKnownKnob(const std::string& knob, const std::string& origin,
                      const std::vector<std::string>& known);

// The options with every value as the workload spells it. Throws InputError for a knob that the
// workload cannot be given, and for a value that the knob cannot have.
KnobOptions FitToSurvey(KnobOptions options, const Survey& survey);

// A table's column `gpus` becomes the knob `replicas`, and a flag may still call it as the table
// does.
KnobOptions WithUsualNames(KnobOptions options, const std::vector<std::string>& known);

}  // namespace autotune
