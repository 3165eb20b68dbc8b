#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "base/humanize.h"
#include "search/domain/measurement.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {
namespace {

constexpr double kFarTooSlow = 0.65;

double RateOf(std::span<const SoakStep> steps) {
  double samples = 0;
  double seconds = 0;
  for (const SoakStep& step : steps) {
    samples += step.samples;
    seconds += step.step_seconds;
  }
  return samples / seconds;
}

// A rate is slow at this share of another: a tenth below it, and more on a host that is noisy.
double SlowShare(double noise) { return std::min(0.9, std::exp(-2 * noise)); }

// Of five stretches, the first being warm-up, each of the last two is slower than each before them.
void FindSag(std::span<const SoakStep> steps, double spread, Check& check) {
  const size_t length = steps.size() / 5;
  if (length < 2) return;
  const auto stretch = [&](size_t first, size_t count) {
    return RateOf(steps.subspan(first * length, count * length));
  };
  const double early = stretch(1, 2);
  const double late = stretch(3, 2);
  // A steady decline is as steep in the early pair as in the late one, and noise is not.
  const double unevenness = stretch(1, 1) / stretch(2, 1) / (stretch(3, 1) / stretch(4, 1));
  const double noise = std::max(spread, std::abs(std::log(unevenness)) / 2);
  if (late > SlowShare(noise) * early ||
      std::max(stretch(3, 1), stretch(4, 1)) >= std::min(stretch(1, 1), stretch(2, 1)))
    return;
  check.Add(Grade::kWarn, fmt::format("It sagged from {} to {} over the soak: look for heat, a "
                                      "cache that ran dry, or a new neighbour.",
                                      FormatNumber(early), FormatNumber(late)));
}

}  // namespace

bool IsFarTooSlow(const Preflight& preflight, const Measurement& run) {
  return preflight.tuned &&
         run.samples_per_second <= kFarTooSlow * preflight.tuned->samples_per_second;
}

Check CheckThroughput(const Preflight& preflight) {
  const Status status = preflight.soak ? preflight.soak->result.status : Status::kOk;
  if (preflight.soak && CrashedInRehearsal(preflight.soak->result))
    return Skipped("the rehearsal crashed");
  if (status == Status::kFailed || status == Status::kTimeout) {
    return {Grade::kFail,
            "The training does not run; mend this first: " + preflight.soak->result.message};
  }
  const Soak* soak = preflight.good_soak();
  if (soak == nullptr) return Skipped(preflight.WhyNoGoodSoak());
  const double rate = soak->result.samples_per_second;
  // A slow soak must not count as a sign of noise, and so excuse itself.
  const double spread = SpreadBetweenRuns(preflight, nullptr);
  Check check;
  if (!preflight.tuned) {
    check.Add(
        Grade::kPass,
        fmt::format(
            "{} samples/s. There is no tuned figure for this config, so only a sag was looked for.",
            FormatNumber(rate)));
  } else {
    const double tuned = preflight.tuned->samples_per_second;
    const double within =
        std::log(soak->result.interval.value_or(Interval{rate, rate}).high / rate);
    check.Add(rate <= SlowShare(std::hypot(spread, within)) * tuned ? Grade::kWarn : Grade::kPass,
              fmt::format("{} samples/s, {:.0f}% of the tuned {}.", FormatNumber(rate),
                          100 * rate / tuned, FormatNumber(tuned)));
  }
  if (const std::optional<Measurement>& again = preflight.second_run; again && !again->ok()) {
    check.Add(Grade::kFail, "A second run failed: " + again->message);
  } else if (again) {
    const bool twice = IsFarTooSlow(preflight, *again);
    check.Add(twice ? Grade::kFail : Grade::kWarn,
              fmt::format("A second run gave {}{}.", FormatNumber(again->samples_per_second),
                          twice ? ". Look for other work on this host and for slow storage; if the "
                                  "job has changed, tune it again"
                                : ", so that may have been noise"));
  }
  if (soak->result.observed.ended_by_itself.has_value()) {
    check.Add(Grade::kWarn,
              fmt::format("The command ended by itself after {}, before the soak was over.",
                          Plural(soak->steps.size(), "step")));
  }
  FindSag(soak->steps, spread, check);
  return check;
}

}  // namespace autotune
