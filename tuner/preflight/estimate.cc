#include <fmt/format.h>

#include "base/humanize.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {

void CompareWithEstimate(const Preflight& preflight, const Measurement& run, Check& check) {
  const ConfigEstimate* estimate = preflight.estimate();
  if (estimate == nullptr) return;
  const auto [low, high] = estimate->step_interval;
  const double seconds = run.step_seconds;
  const std::string said = fmt::format(
      "A step takes {}, and the plan's estimate was {} ({} to {}).", FormatSeconds(seconds),
      FormatSeconds(estimate->step_seconds), FormatSeconds(low), FormatSeconds(high));
  if (seconds <= high) {
    check.Add(Grade::kPass, said);
  } else if (seconds - run.input_seconds.value_or(0) <= high) {
    check.Add(Grade::kWarn,
              said + " It waits for its input, which a plan leaves out. Tune it here.");
  } else {
    check.Add(Grade::kWarn, said + " So the run will take longer than planned. Tune it here.");
  }
  if (!run.memory_bytes) return;
  check.Add(Grade::kPass,
            fmt::format("It needs {}, and the estimate was {}.", FormatBytes(*run.memory_bytes),
                        FormatBytes(estimate->memory_bytes)));
}

}  // namespace autotune
