#include "probes/steps/early_end.h"

#include <cstdint>

#include "base/humanize.h"

namespace autotune {

LeastWork LeastWorkShownBy(const Measurement& run) {
  const int64_t steps = run.steps_seen.value_or(0);
  const bool ended = run.observed.ended_by_itself.has_value();
  // A larger batch with drop_last leaves out up to half of each epoch.
  const double share = ended ? 0.5 : 1;
  return {.steps = static_cast<double>(steps),
          .samples = share * static_cast<double>(steps * run.observed.samples_per_step.value_or(1)),
          .is_longer = !ended,
          .source = "today's config ran for " + Plural(steps, "step") + (ended ? "" : " and more")};
}

bool EndedTooSoon(const LeastWork& least, double steps, double samples, bool said_clean) {
  // A few large batches soon add up to the samples that another probe saw, and prove nothing.
  constexpr double kFewSteps = 12;
  const bool is_suspect = !said_clean && least.is_longer && steps < kFewSteps;
  return steps < least.steps && (samples < least.samples || is_suspect);
}

}  // namespace autotune
