#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/domain/finding.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/objective.h"
#include "search/domain/statistics.h"
#include "search/policy/confirmation.h"
#include "search/policy/recommendation.h"
#include "search/space/baseline.h"
#include "tuner/findings/evidence.h"
#include "tuner/findings/findings.h"

namespace autotune {
namespace {

std::string AsBudget(double seconds) {
  return seconds < 100 ? fmt::format("--budget {:.0f}s", 10 * std::ceil(seconds / 10))
                       : fmt::format("--budget {:.0f}m", std::ceil(seconds / 60));
}

// The interval narrows with the root of the rounds, and with Student's factor.
std::string HowToSettle(const Speedup& speedup, const Evidence& evidence) {
  const Recommendation& result = *evidence.recommendation;
  const double gain = std::abs(std::log(speedup.ratio));
  if (gain < kTie || !speedup.interval) return "Within 2% is a tie, which no budget would change.";
  const auto done = static_cast<int>(result.rounds);
  int rounds = done + 1;
  while (rounds < 1000 &&
         StudentQuantile(0.95, rounds - 1) * speedup.deviation > gain * std::sqrt(rounds)) {
    ++rounds;
  }
  return fmt::format(
      "About {} rounds would settle it: repeat this command with {} --confirm-rounds {}.", rounds,
      AsBudget(evidence.wall_seconds + rounds * result.round_seconds), rounds);
}

void FindNoGain(const Evidence& evidence, Findings& findings) {
  const Recommendation& result = *evidence.recommendation;
  const Measurement* baseline = evidence.baseline();
  if (!result.confirmed || baseline == nullptr) return;
  if (result.challenger) {
    const auto& [rival, speedup] = *result.challenger;
    findings.push_back(
        {"no_gain",
         fmt::format("Keep what you have. The best rival, {}, ran at {} of the baseline's speed.{}",
                     ToString(Difference(rival.config, baseline->config)), ToString(speedup),
                     speedup.ratio > 1 ? " " + HowToSettle(speedup, evidence) : "")});
  } else if (!result.speedup) {
    findings.push_back({"no_gain", "Keep what you have: no other config that ran was faster."});
  } else if (result.speedup->interval && result.speedup->interval->high < 1) {
    findings.push_back({"no_gain", fmt::format("The best config within your limits runs at {} of "
                                               "the speed of the baseline, which is outside them.",
                                               ToString(*result.speedup))});
  } else if (!result.speedup->proven()) {
    findings.push_back(
        {"no_gain",
         fmt::format("No gain is claimed: {} cannot be told from noise. {}",
                     ToString(*result.speedup), HowToSettle(*result.speedup, evidence))});
  }
}

void FindUnconfirmed(const Evidence& evidence, Findings& findings) {
  const Recommendation& result = *evidence.recommendation;
  if (result.confirmed || evidence.job.traits().has_exact_figures) return;
  const std::string remedy =
      result.stopped == Stopped::kInterrupted
          ? "Repeat the same command to go on. It keeps the probes of the search, and confirms "
            "anew."
          : fmt::format(
                "{} rounds take about {}; {} leaves time for them.", kLeastRounds,
                FormatSeconds(kLeastRounds * result.round_seconds),
                AsBudget(std::max(2 * kLeastRounds * result.round_seconds,
                                  evidence.wall_seconds + kLeastRounds * result.round_seconds)));
  std::string doubt =
      "The best config was not timed again, so its figure is likely too good and no gain is "
      "claimed. ";
  if (result.challenger) {
    doubt = fmt::format(
        "The baseline stands. {} ran at {:.2f}x its speed in the search, but that was not "
        "confirmed. ",
        ToString(Difference(result.challenger->result.config, result.best->config)),
        result.challenger->speedup.ratio);
  }
  findings.push_back({"unconfirmed", doubt + remedy});
}

void FindShortBudget(const Evidence& evidence, Findings& findings) {
  constexpr size_t kFewProbes = 6;
  if (evidence.recommendation->stopped != Stopped::kBudget || evidence.probes.size() >= kFewProbes)
    return;
  findings.push_back(
      {"short_budget",
       fmt::format("The budget had room for only {}, so a faster config may well exist. "
                   "Repeat this command with {} to search on.",
                   Plural(evidence.probes.size(), "probe"), AsBudget(2 * evidence.wall_seconds))});
}

void FindSmallerBaseline(const Evidence& evidence, Findings& findings) {
  const Measurement* baseline = evidence.baseline();
  const std::optional<Baseline>& planned = evidence.job.problem.baseline;
  if (baseline == nullptr || !planned || baseline->config == planned->candidates.back()) return;
  findings.push_back(
      {"baseline_reduced",
       fmt::format("The assumed baseline has batch_size={}: the customary {} would not fit, or "
                   "would take too long for the budget. Give yours with --baseline batch_size=N.",
                   Count(baseline->config, knob::kBatchSize),
                   Count(planned->candidates.back(), knob::kBatchSize))});
}

void FindNoise(const Evidence& evidence, Findings& findings) {
  constexpr double kWide = 0.15;
  const Measurement* run = evidence.subject();
  if (run == nullptr || !run->interval ||
      run->interval->high < (1 + kWide) * run->samples_per_second)
    return;
  findings.push_back(
      {"noisy",
       fmt::format("The speed of {} samples/s is uncertain: its 95% interval is {} to {}. It rests "
                   "on few or uneven timings, as on a busy host. Use a quieter host, or give {}.",
                   FormatNumber(run->samples_per_second), FormatNumber(run->interval->low),
                   FormatNumber(run->interval->high),
                   evidence.recommendation ? "a larger --budget"
                                           : "measure more --rounds, or check a longer --soak")});
}

}  // namespace

void FindDoubts(const Evidence& evidence, Findings& findings) {
  if (evidence.best() != nullptr) {
    FindNoGain(evidence, findings);
    FindUnconfirmed(evidence, findings);
    FindShortBudget(evidence, findings);
    FindSmallerBaseline(evidence, findings);
  }
  FindNoise(evidence, findings);
  const auto broken = std::ranges::find_if(evidence.probes, [&](const Measurement& probe) {
    const std::string file = probe.observed.broken_file;
    return !file.empty() &&
           std::ranges::none_of(evidence.job.warnings, [&](const Finding& warning) {
             return warning.message.find(file.substr(0, file.rfind(" ("))) != std::string::npos;
           });
  });
  if (broken != evidence.probes.end()) {
    findings.push_back(
        {"skipped_files", fmt::format("A probe skipped {} that could not be decoded, such as {}.",
                                      Plural(broken->observed.broken_files.value_or(1), "file"),
                                      broken->observed.broken_file)});
  }
  if (evidence.job.traits().has_synthetic_data &&
      std::ranges::any_of(evidence.probes, &Measurement::ok)) {
    findings.push_back({"synthetic_data",
                        "The data were synthetic, so input was not measured. Real training is this "
                        "fast only if loading keeps up."});
  }
}

}  // namespace autotune
