#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/policy/recommendation.h"
#include "tuner/findings/evidence.h"
#include "tuner/findings/findings.h"

namespace autotune {
namespace {

// With no winner, a probe that ran must have been too large as well.
bool ShowsMemoryNeed(const Measurement& probe) {
  return probe.ok() || probe.status == Status::kOutOfMemory;
}

void FindWhyNothing(const Evidence& evidence, Findings& findings) {
  const std::vector<Measurement>& probes = evidence.probes;
  // A config that ran once and then failed is out for that reason, and not for its size.
  const std::vector<Measurement>& again = evidence.recommendation->confirmation_runs;
  if (const auto failed = std::ranges::find_if_not(again, ShowsMemoryNeed); failed != again.end()) {
    findings.push_back({std::string(ToString(failed->status)),
                        fmt::format("{} ran once, and failed when it was started again: {}",
                                    ToString(failed->config), failed->message)});
    return;
  }
  const Measurement* smallest = nullptr;
  const auto size = [](const Measurement& probe) {
    return std::tuple(!probe.ok(), Count(probe.config, knob::kBatchSize), probe.memory_bytes);
  };
  for (const Measurement& probe : probes) {
    if (ShowsMemoryNeed(probe) && (smallest == nullptr || size(probe) < size(*smallest)))
      smallest = &probe;
  }
  const auto limit = evidence.job.objective.memory_limit_bytes;
  const auto breaks_limit = [&](const Measurement& probe) {
    return probe.ok() && !evidence.job.objective.KeepsObservedLimits(probe);
  };
  if (const auto broke = std::ranges::find_if(probes, breaks_limit); broke != probes.end()) {
    findings.push_back(
        {"nothing_allowed",
         fmt::format(
             "No config that fits kept to the batch limit: {} trained on {} samples a step.",
             ToString(broke->config), GlobalBatch(*broke))});
    return;
  }
  const auto fits = [&](const Measurement& probe) {
    return probe.ok() && evidence.job.objective.Fits(probe);
  };
  // A config that fits and cannot win is today's, where the lists leave that out.
  if (again.empty() && std::ranges::all_of(probes, fits) && !probes.empty()) {
    const Stopped stopped = evidence.recommendation->stopped;
    std::string text =
        "Only today's config was measured, which is not among those that you listed.";
    if (stopped == Stopped::kBudget) {
      text += fmt::format(
          " It took {}, and the budget had no room for another. Give a larger --budget.",
          FormatSeconds(probes.front().wall_seconds.value_or(0)));
    } else if (stopped == Stopped::kMaxProbes) {
      text += " It counts as a probe, so allow more of them with --max-probes.";
    }
    findings.push_back({"nothing_measured", text});
    return;
  }
  if (smallest == nullptr || (smallest->ok() && !limit)) {
    findings.push_back({"nothing_measured",
                        probes.empty()
                            ? "Nothing was measured."
                            : fmt::format("Nothing was measured. The last probe, {}: {}",
                                          ToString(probes.back().config), probes.back().message)});
    return;
  }
  const std::string need =
      smallest->ok()
          ? fmt::format("it needs {}, which leaves less than {:.0f}% of the limit of {} free",
                        FormatBytes(smallest->memory_bytes.value_or(0)),
                        100 * evidence.job.objective.headroom, FormatBytes(limit.value_or(0)))
          : smallest->message;
  const std::string cause = WhatNeedsTheMemory(smallest->observed);
  findings.push_back(
      {"nothing_fits",
       fmt::format("No config fits, not even {}: {}. {}", ToString(smallest->config), need,
                   cause.empty() ? "Raise --memory-limit, lower --headroom, or choose a smaller "
                                   "model or input."
                                 : cause)});
}

void FindFirst(const Evidence& evidence, Status status, const char* advice, Findings& findings) {
  std::vector<Measurement> runs = evidence.probes;
  if (evidence.recommendation) {
    const auto& later = evidence.recommendation->confirmation_runs;
    runs.insert(runs.end(), later.begin(), later.end());
  }
  const auto first = std::ranges::find(runs, status, &Measurement::status);
  if (first == runs.end()) return;
  const std::string cause =
      status == Status::kOutOfMemory ? WhatNeedsTheMemory(first->observed) : "";
  findings.push_back(
      {std::string(ToString(status)),
       fmt::format("{} {}. The first was {}: {}",
                   Plural(std::ranges::count(runs, status, &Measurement::status), "probe"), advice,
                   first->config.empty() ? "the command as it is" : ToString(first->config),
                   first->message + (cause.empty() ? "" : ". " + cause))});
}

}  // namespace

std::string WhatNeedsTheMemory(const Observed& seen) {
  if (seen.peak_in == "evaluation") {
    return fmt::format(
        "It is evaluation that needs it{}, whatever the training batch: lower the evaluation's "
        "batch, and evaluate under torch.no_grad().",
        seen.evaluation_batch > 0 ? fmt::format(", with its batch of {}", *seen.evaluation_batch)
                                  : "");
  }
  if (seen.peak_in == "checkpoint")
    return "It is saving a checkpoint that needs it: save without making a copy of the state.";
  if (seen.peak_in == "worst_batch") {
    return "It is the batch with the data set's largest sample that needs it: cut or drop the "
           "longest samples, or lower batch_size.";
  }
  return "";
}

void FindFailures(const Evidence& evidence, Findings& findings) {
  if (const std::optional<Recommendation>& recommendation = evidence.recommendation) {
    const std::optional<Measurement>& baseline = recommendation->baseline;
    if (!recommendation->best) {
      if (recommendation->stopped != Stopped::kInterrupted) FindWhyNothing(evidence, findings);
      return;
    }
    if (baseline && !baseline->ok()) {
      findings.push_back({"baseline_failed",
                          fmt::format("No gain can be given, as the baseline {} did not run: {}",
                                      ToString(baseline->config), baseline->message)});
    }
  } else {
    FindFirst(evidence, Status::kOutOfMemory, "ran out of memory", findings);
  }
  FindFirst(evidence, Status::kNonFinite, "had a loss that was not finite", findings);
  if (evidence.job.traits().has_exact_figures) return;
  FindFirst(evidence, Status::kFailed, "failed", findings);
  FindFirst(evidence, Status::kTimeout, "ran out of time", findings);
}

}  // namespace autotune
