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
#include "tuner/findings/findings.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {
namespace {

constexpr size_t kStretches = 5;  // The first is warm-up.
constexpr size_t kLeastSteps = 3 * kStretches;
// The tune may have left just the headroom, and the peak differs a little from run to run.
constexpr double kCloseToHeadroom = 0.8;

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

double RunSeconds(const Preflight& preflight) {
  constexpr double kLongRunSeconds = 24 * 3600;
  const auto forecast = ForecastSeconds(preflight);
  return forecast ? forecast->value : kLongRunSeconds;
}

// A forked worker that reads Python objects writes their reference counts, and so gets its own copy
// of their pages. The total then grows as fast as what is shared shrinks, and ends with that.
// What is shared is read only every few seconds, so the two halves of the soak are compared.
std::optional<double> CopiedBytesPerSecond(std::span<const SoakStep> steps) {
  constexpr double kLeastShare = 0.005;
  const SoakStep& early = steps[steps.size() / kStretches];
  const SoakStep& middle = steps[steps.size() * 3 / kStretches];
  const SoakStep& last = steps.back();
  const double copied = early.inherited_bytes - last.inherited_bytes;
  const double least = std::max(kLeastShare * last.host_bytes, copied / 5);
  if (early.inherited_bytes - middle.inherited_bytes < least ||
      middle.inherited_bytes - last.inherited_bytes < least ||
      last.host_bytes - early.host_bytes > 2 * copied) {
    return std::nullopt;
  }
  return copied / (last.at_seconds - early.at_seconds);
}

void CheckCopying(const Preflight& preflight, double peak, double limit, double bytes_per_second,
                  Check& check) {
  const Soak& soak = *preflight.soak;
  // After an epoch for each worker, all have read all that they ever will.
  const auto workers = static_cast<double>(Count(preflight.RealConfig(), knob::kWorkers));
  const double seconds =
      std::min(RunSeconds(preflight), workers * soak.result.epoch_seconds.value_or(INFINITY));
  const double most =
      peak + std::min(soak.steps.back().inherited_bytes, bytes_per_second * seconds);
  const bool fits = 1 - most / limit >= kCloseToHeadroom * preflight.job->objective.headroom;
  check.Add(fits ? Grade::kPass : Grade::kFail,
            fmt::format("It grows by {} a minute, since each loader worker comes to own a copy of "
                        "the Python objects that it reads. That ends at {} at most{}. Keep the "
                        "data set in arrays, not in lists, or use fewer workers.",
                        FormatBytes(60 * bytes_per_second), FormatBytes(most),
                        fits ? "" : ", which leaves too little room"));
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

std::string Remedy(const Measurement& run) {
  const std::string cause = WhatNeedsTheMemory(run.observed);
  return cause.empty() ? "Halve batch_size and double accumulation, or ask for more memory."
                       : cause;
}

void CheckKind(const Preflight& preflight, const char* kind, double peak, double limit,
               double SoakStep::* bytes, Check& check) {
  constexpr double kClearGrowth = 0.02;
  const double headroom = preflight.job->objective.headroom;
  const double left = 1 - peak / limit;
  const bool is_close = left >= kCloseToHeadroom * headroom;
  const Grade room = left >= headroom                                   ? Grade::kPass
                     : is_close || IsKnownToRun(preflight, bytes, peak) ? Grade::kWarn
                                                                        : Grade::kFail;
  check.Add(room, fmt::format("The peak is {} of {} {} memory.", FormatBytes(peak),
                              FormatBytes(limit), kind));
  if (room != Grade::kPass) {
    check.Add(room, fmt::format("That leaves {:.0f}%, not the headroom of {:.0f}%. {}", 100 * left,
                                100 * headroom, Remedy(preflight.soak->result)));
  }
  const std::vector<SoakStep>& steps = preflight.soak->steps;
  if (steps.size() < kLeastSteps) return;
  if (const auto copied = CopiedBytesPerSecond(steps); copied && bytes == &SoakStep::host_bytes) {
    CheckCopying(preflight, peak, limit, *copied, check);
    return;
  }
  const auto growth = SteadyGrowth(steps, bytes);
  if (!growth) return;
  const double until_full = (limit - peak) / growth->bytes_per_second;
  const bool runs_out = until_full < RunSeconds(preflight);
  if (!runs_out && growth->share < kClearGrowth) return;
  check.Add(
      runs_out && growth->share >= kClearGrowth ? Grade::kFail : Grade::kWarn,
      fmt::format("It keeps growing by {} a minute, and would run out after {}. Look for tensors "
                  "that are kept from step to step; a longer --soak tells a leak from a cache.",
                  FormatBytes(60 * growth->bytes_per_second), FormatSeconds(until_full)));
}

void CheckWorstBatch(const Observed& seen, Check& check) {
  const bool varies = seen.sizes_vary > 0 || seen.shapes > 1;
  const double share = seen.scanned_share.value_or(0);
  if (!seen.scan_error.empty()) {
    check.Add(Grade::kWarn,
              fmt::format("The search for the worst batch ended in an error, which the "
                          "run may meet too: {}.",
                          seen.scan_error));
    return;
  }
  if (!varies) return;
  if (share >= 1) {
    check.Add(Grade::kPass, "That includes the largest batch of the data set.");
  } else if (share > 0) {
    check.Add(Grade::kWarn, fmt::format("That includes the largest batch in {:.2g}% of the data "
                                        "set, and the rest may have a larger one. A longer --soak "
                                        "looks through more.",
                                        100 * share));
  } else {
    check.Add(Grade::kWarn,
              "The batches differ in size, and the data could not be searched for "
              "the worst batch, which may need more.");
  }
}

}  // namespace

Check CheckMemory(const Preflight& preflight) {
  if (preflight.soak && preflight.soak->result.status == Status::kOutOfMemory) {
    return {Grade::kFail,
            fmt::format("It ran out after {}: {}. {}", Plural(preflight.soak->steps.size(), "step"),
                        preflight.soak->result.message, Remedy(preflight.soak->result))};
  }
  const Soak* soak = preflight.good_soak();
  if (soak == nullptr) return Skipped(preflight.WhyNoGoodSoak());
  const ProbeLimits& limits = preflight.job->site.limits;
  Check check;
  const std::optional<double> limit = preflight.job->objective.memory_limit_bytes;
  if (const double peak = soak->device_bytes; peak > 0 && limit > 0) {
    CheckKind(preflight, "GPU", peak, limit.value_or(0), &SoakStep::device_bytes, check);
  } else if (peak > 0) {
    check.Add(Grade::kWarn,
              fmt::format("The peak is {}, on a GPU of unknown size.", FormatBytes(peak)));
  } else if (!preflight.job->site.gpus.empty()) {
    check.Add(Grade::kWarn, "This command does not report its GPU memory.");
  }
  CheckKind(preflight, "host", soak->result.host_memory_bytes.value_or(0),
            limits.host_memory_bytes.value_or(0), &SoakStep::host_bytes, check);
  CheckWorstBatch(soak->result.observed, check);
  // After a rehearsal, its own check says this.
  if (const Observed& seen = soak->result.observed; seen.is_hooked() && seen.rehearsal.empty()) {
    check.Add(Grade::kPass, fmt::format("Evaluation was {}, and checkpointing was {}.",
                                        seen.evaluations ? "seen" : "not seen",
                                        seen.checkpoints ? "seen" : "not seen"));
  }
  if (soak->steps.size() < kLeastSteps) {
    check.Add(Grade::kWarn, fmt::format("{} cannot show whether it grows; give a longer --soak.",
                                        Plural(soak->steps.size(), "step")));
  }
  return check;
}

}  // namespace autotune
