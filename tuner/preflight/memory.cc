#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "probes/ranks/running_workload.h"
#include "search/domain/measurement.h"
#include "search/domain/observed.h"
#include "search/domain/statistics.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {
namespace {

constexpr size_t kStretches = 5;  // The first is warm-up.
constexpr size_t kLeastSteps = 3 * kStretches;

struct Growth {
  double bytes_per_second = 0;
  double share = 0;  // Of the memory held, over the stretches compared.
};

// A leak adds to every stretch of the soak. An allocator that settles adds less and less.
std::optional<Growth> SteadyGrowth(std::span<const SoakStep> steps, double SoakStep::* bytes) {
  std::vector<double> levels;
  std::vector<double> times;
  const size_t length = steps.size() / kStretches;
  for (size_t stretch = 1; stretch < kStretches; ++stretch) {
    std::vector<double> held;
    for (const SoakStep& step : steps.subspan(stretch * length, length))
      held.push_back(step.*bytes);
    levels.push_back(Median(held));
    times.push_back(steps[stretch * length + length / 2].at_seconds);
  }
  const double whole = levels.back() - levels.front();
  const double least = std::max(0.4 * whole / (kStretches - 2), 0.002 * levels.back());
  for (size_t i = 1; i < levels.size(); ++i) {
    if (levels[i] - levels[i - 1] <= least) return std::nullopt;
  }
  return Growth{whole / (times.back() - times.front()), whole / levels.back()};
}

// Jobs fill their GPUs on purpose, and a tune lets what the user runs today keep what it needs.
bool IsKnownToRun(const Preflight& preflight, double SoakStep::* bytes, double peak) {
  constexpr double kSamePeak = 1.02;
  const CommonOptions& asked = preflight.job->options;
  if (asked.headroom || asked.host.memory_bytes || asked.host.host_memory_bytes) return false;
  if (bytes == &SoakStep::device_bytes) return true;
  const std::optional<TunedFile>& file = preflight.options.file;
  return file && preflight.tuned && file->record.baseline &&
         peak <= kSamePeak * file->record.baseline->host_memory_bytes.value_or(0);
}

void CheckKind(const Preflight& preflight, const char* kind, double peak, double limit,
               double SoakStep::* bytes, Check& check) {
  constexpr double kLongRunSeconds = 24 * 3600;
  constexpr double kClearGrowth = 0.02;
  const double headroom = preflight.job->objective.headroom;
  const double left = 1 - peak / limit;
  // The tune may have left just the headroom, and the peak differs a little from run to run.
  const bool is_close = left >= 0.8 * headroom;
  const Grade room = left >= headroom                                   ? Grade::kPass
                     : is_close || IsKnownToRun(preflight, bytes, peak) ? Grade::kWarn
                                                                        : Grade::kFail;
  check.Add(room, fmt::format("The peak is {} of {} {} memory.", FormatBytes(peak),
                              FormatBytes(limit), kind));
  if (room != Grade::kPass) {
    check.Add(room, fmt::format("That leaves {:.0f}%, not the headroom of {:.0f}%: halve "
                                "batch_size and double accumulation.",
                                100 * left, 100 * headroom));
  }
  const std::vector<SoakStep>& steps = preflight.soak->steps;
  const auto growth = steps.size() >= kLeastSteps ? SteadyGrowth(steps, bytes) : std::nullopt;
  if (!growth) return;
  const double until_full = (limit - peak) / growth->bytes_per_second;
  const auto forecast = ForecastSeconds(preflight);
  const bool runs_out = until_full < (forecast ? forecast->value : kLongRunSeconds);
  check.Add(
      runs_out && growth->share >= kClearGrowth ? Grade::kFail : Grade::kWarn,
      fmt::format("It keeps growing by {} a minute, and would run out after {}. Look for tensors "
                  "that are kept from step to step; a longer --soak tells a leak from a cache.",
                  FormatBytes(60 * growth->bytes_per_second), FormatSeconds(until_full)));
}

std::string Coverage(const Preflight& preflight) {
  if (!preflight.job->traits().is_users_program)
    return "A built-in workload neither evaluates nor checkpoints.";
  const Observed& seen = preflight.soak->result.observed;
  if (seen.torch.empty()) return "Whether it evaluated or wrote a checkpoint cannot be seen.";
  const auto said = [](const std::optional<int64_t>& count) { return count ? "seen" : "not seen"; };
  return fmt::format(
      "Evaluation was {}, and checkpointing was {}{}.", said(seen.evaluations),
      said(seen.checkpoints),
      seen.evaluations && seen.checkpoints ? "" : "; --probe-args can bring them forward");
}

}  // namespace

Check CheckMemory(const Preflight& preflight) {
  if (preflight.soak && preflight.soak->result.status == Status::kOutOfMemory) {
    return {Grade::kFail, fmt::format("It ran out after {}: {}. Halve batch_size and double "
                                      "accumulation, or ask for more memory.",
                                      Plural(preflight.soak->steps.size(), "step"),
                                      preflight.soak->result.message)};
  }
  const Soak* soak = preflight.good_soak();
  if (soak == nullptr) return Skipped(preflight.WhyNoGoodSoak());
  const ProbeLimits& limits = preflight.job->site.limits;
  Check check;
  const std::optional<double> limit = preflight.job->objective.memory_limit_bytes;
  if (const double peak = soak->steps.back().device_bytes; peak > 0 && limit > 0) {
    CheckKind(preflight, "GPU", peak, limit.value_or(0), &SoakStep::device_bytes, check);
  } else if (peak > 0) {
    check.Add(Grade::kWarn,
              fmt::format("The peak is {}, on a GPU of unknown size.", FormatBytes(peak)));
  } else if (!preflight.job->site.gpus.empty()) {
    check.Add(Grade::kWarn, "This command does not report its GPU memory.");
  }
  CheckKind(preflight, "host", soak->result.host_memory_bytes.value_or(0),
            limits.host_memory_bytes.value_or(0), &SoakStep::host_bytes, check);
  if (soak->steps.size() < kLeastSteps) {
    check.Add(Grade::kWarn, fmt::format("{} cannot show whether it grows; give a longer --soak.",
                                        Plural(soak->steps.size(), "step")));
  }
  return check.Add(Grade::kPass, Coverage(preflight));
}

}  // namespace autotune
