#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {

Check CheckLoss(const Preflight& preflight) {
  // Rounding moves a first loss by well under one percent.
  constexpr double kSuspect = 0.02;
  constexpr double kWrong = 0.1;
  const std::string precision = Text(preflight.config, knob::kPrecision);
  if (preflight.soak && preflight.soak->result.status == Status::kNonFinite) {
    const char* remedy = precision == "fp16"   ? "Use bf16 or fp32"
                         : precision == "bf16" ? "Use fp32"
                                               : "Look for bad samples";
    return {Grade::kFail, fmt::format("In the soak {}. {}, or lower the learning rate.",
                                      preflight.soak->result.message, remedy)};
  }
  const Soak* soak = preflight.good_soak();
  if (soak == nullptr) return Skipped(preflight.WhyNoGoodSoak());
  if (std::ranges::none_of(soak->steps, &SoakStep::has_loss))
    return Skipped("the command does not report its loss");

  Check check{Grade::kPass, fmt::format("Finite through {}.", Plural(soak->steps.size(), "step"))};
  if (const int64_t odd = soak->result.observed.non_finite_steps.value_or(0); odd > 0) {
    check = {Grade::kWarn, fmt::format("It was not finite in {} of {} steps, and recovered. Look "
                                       "for batches without targets, or for overflows.",
                                       odd, soak->steps.size())};
  }
  if (const std::optional<double> share = soak->result.observed.skipped_share) {
    check = {
        Grade::kWarn,
        fmt::format("The script skipped {:.0f}% of its batches, which hides a loss that is not "
                    "finite. Find out why it skips them.",
                    100 * *share)};
  }
  const int64_t run_steps = soak->result.observed.run_steps.value_or(INT64_MAX);
  if (soak->steps.size() < kSoakSteps && std::cmp_greater_equal(run_steps, kSoakSteps)) {
    check.Add(
        Grade::kWarn,
        fmt::format(
            "A loss can take about 30 steps to overflow, and --soak {:.0f}s would see {} steps.",
            std::ceil(kSoakSteps * soak->result.step_seconds), kSoakSteps));
  }
  const auto reference = soak->result.observed.fp32_loss;
  if (!reference) return check;
  const double own = soak->result.observed.first_loss.value_or(INFINITY);
  const double error = std::abs(own - *reference) / std::max(std::abs(*reference), 1.0);
  const Grade agreement = error < kSuspect ? Grade::kPass
                          : error < kWrong ? Grade::kWarn
                                           : Grade::kFail;
  return check.Add(agreement, fmt::format("The same batch gives {:.4g} in {} and {:.4g} in fp32{}.",
                                          own, precision, *reference,
                                          agreement == Grade::kPass ? "" : ", so train in fp32"));
}

}  // namespace autotune
