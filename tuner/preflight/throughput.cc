#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string>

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

bool IsFarTooSlow(const Preflight& preflight, const Measurement& run) {
  return preflight.tuned &&
         run.samples_per_second <= kFarTooSlow * preflight.tuned->samples_per_second;
}

// A shared host slows down for seconds at a time, so one slow run is not enough for a warning.
void JudgeSecondRun(const Preflight& preflight, const Measurement& first, const Measurement& second,
                    Check& check) {
  if (!second.ok()) {
    check.Add(Grade::kFail, "A second run failed: " + second.message);
    return;
  }
  const std::string said = "A second run gave " + FormatNumber(second.samples_per_second);
  if (IsSlow(preflight, second)) {
    const bool fails = IsFarTooSlow(preflight, first) && IsFarTooSlow(preflight, second);
    check.Add(fails ? Grade::kFail : Grade::kWarn,
              said +
                  ". Look for other work on this host and for slow storage; if the job has "
                  "changed, tune it again.");
  } else {
    check.Add(IsFarTooSlow(preflight, first) ? Grade::kWarn : Grade::kPass,
              said + ", so that may have been noise.");
  }
}

}  // namespace

bool IsSlow(const Preflight& preflight, const Measurement& run) {
  if (!preflight.tuned) return false;
  const double rate = run.samples_per_second;
  const double within = std::log(run.interval.value_or(Interval{rate, rate}).high / rate);
  // A slow run must not count as a sign of noise, and so excuse itself.
  const double noise = std::hypot(SpreadBetweenRuns(preflight, nullptr), within);
  return IsFarTooSlow(preflight, run) ||
         rate <= SlowShare(noise) * preflight.tuned->samples_per_second;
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
  Check check;
  if (preflight.estimate() != nullptr) {
    check.Add(Grade::kPass, FormatNumber(rate) + " samples/s.");
    CompareWithEstimate(preflight, soak->result, check);
  } else if (!preflight.tuned) {
    check.Add(
        Grade::kPass,
        fmt::format(
            "{} samples/s. There is no tuned figure for this config, so only a sag was looked for.",
            FormatNumber(rate)));
  } else {
    const double tuned = preflight.tuned->samples_per_second;
    check.Add(Grade::kPass,
              fmt::format("{} samples/s, {:.0f}% of the tuned {}.", FormatNumber(rate),
                          100 * rate / tuned, FormatNumber(tuned)));
  }
  if (preflight.second_run) JudgeSecondRun(preflight, soak->result, *preflight.second_run, check);
  if (soak->result.observed.ended_by_itself.has_value()) {
    check.Add(Grade::kWarn,
              fmt::format("The command ended by itself after {}, before the soak was over.",
                          Plural(soak->steps.size(), "step")));
  }
  FindSag(soak->steps, SpreadBetweenRuns(preflight, nullptr), check);
  return check;
}

}  // namespace autotune
