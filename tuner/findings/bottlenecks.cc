#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/machine.h"
#include "search/domain/measurement.h"
#include "search/space/rules.h"
#include "search/space/space_builder.h"
#include "tuner/findings/evidence.h"
#include "tuner/findings/findings.h"

namespace autotune {
namespace {

void FindPoorSplit(const Evidence& evidence, Findings& findings) {
  constexpr int64_t kWideGap = 4;
  constexpr int64_t kHandyUnit = 8;
  const std::optional<int64_t> total = evidence.job.objective.batch_limits.global_batch;
  if (!total || evidence.job.traits().has_exact_figures) return;
  const std::vector<int64_t> divisors = Divisors(*total);
  const auto gap = std::ranges::adjacent_find(
      divisors, [](int64_t lower, int64_t upper) { return upper > kWideGap * lower; });
  if (gap == divisors.end()) return;
  findings.push_back(
      {"poor_split",
       fmt::format(
           "A global batch of {} has no good split: no batch size between {} and {} divides "
           "it. The nearest totals that split well are {}.",
           *total, *gap, *(gap + 1), NearestTotals(*total, kHandyUnit))});
}

// The probes that differ from the config in batch size alone, smallest first.
std::vector<Measurement> BatchCurve(const Evidence& evidence, const Config& config) {
  std::vector<Measurement> curve = evidence.probes;
  std::erase_if(curve, [&](const Measurement& probe) {
    const Config others = Difference(probe.config, config);
    return others.size() > others.count(knob::kBatchSize);
  });
  std::ranges::sort(curve, {},
                    [](const Measurement& probe) { return Count(probe.config, knob::kBatchSize); });
  return curve;
}

void FindPlateau(const Evidence& evidence, Findings& findings) {
  constexpr double kNoGain = 1.05;
  constexpr double kWaiting = 0.2;
  constexpr double kMorePadding = 0.1;
  const Measurement* subject = evidence.subject();
  if (subject == nullptr || evidence.job.objective.batch_limits.global_batch) return;
  std::vector<Measurement> curve = BatchCurve(evidence, subject->config);
  std::erase_if(curve, [](const Measurement& probe) { return !probe.ok(); });
  std::vector<double> most_from(curve.size() + 1);
  for (size_t i = curve.size(); i-- > 0;)
    most_from[i] = std::max(most_from[i + 1], curve[i].samples_per_second);
  for (auto knee = curve.begin(); knee != curve.end(); ++knee) {
    const int64_t batch = Count(knee->config, knob::kBatchSize);
    // A tune has confirmed its winner against the smaller ones.
    if (evidence.best() != nullptr && batch < Count(subject->config, knob::kBatchSize)) continue;
    const Measurement& largest = curve.back();
    const double most = most_from[knee - curve.begin()];
    if (GlobalBatch(largest) < 2 * GlobalBatch(*knee) || most > kNoGain * knee->samples_per_second)
      continue;
    // The finding on padding gives the cause.
    if (largest.padding_share > knee->padding_share.value_or(1) + kMorePadding) return;
    findings.push_back(
        {"plateau",
         fmt::format("Nothing is gained past batch_size={}: {} gave {} samples/s against {}. "
                     "{}, so a larger batch only costs memory.",
                     batch, Count(largest.config, knob::kBatchSize),
                     FormatNumber(largest.samples_per_second),
                     FormatNumber(knee->samples_per_second),
                     largest.input_seconds > kWaiting * largest.step_seconds
                         ? "It waits for input"
                         : "The device is already full")});
    return;
  }
}

void FindMemoryBound(const Evidence& evidence, Findings& findings) {
  const Measurement* subject = evidence.subject();
  if (subject == nullptr || evidence.job.objective.batch_limits.global_batch) return;
  const int64_t batch = Count(subject->config, knob::kBatchSize);

  for (const Measurement& probe : BatchCurve(evidence, subject->config)) {
    const int64_t size = Count(probe.config, knob::kBatchSize);
    if (size <= batch) continue;
    const bool too_large = evidence.job.objective.IsTooLarge(probe);
    if (!too_large || size > 2 * batch) return;
    findings.push_back(
        {"memory_bound",
         fmt::format("Memory ends the gains: batch_size={} fits, and {} does not. --global-batch N "
                     "reaches any total by accumulation, and bf16, activation checkpointing or "
                     "strategy=sharded let more fit.",
                     batch, size)});
    return;
  }
}

void FindTightMemory(const Evidence& evidence, Findings& findings) {
  const Measurement* run = evidence.subject();
  if (run == nullptr) return;
  if (const int64_t retries = run->observed.allocator_retries.value_or(0); retries > 0) {
    findings.push_back(
        {"allocator_retries",
         fmt::format(
             "The GPU was so full that PyTorch emptied its cache {}, and each time stalls a "
             "step. Try PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or a smaller batch.",
             Plural(retries, "time"))});
  }
  const Objective& objective = evidence.job.objective;
  if (evidence.best() == nullptr || !run->memory_bytes || !objective.memory_limit_bytes) return;
  const double share = *run->memory_bytes / *objective.memory_limit_bytes;
  if (share <= 1 - objective.headroom) return;
  findings.push_back(
      {"tight_memory",
       fmt::format(
           "It needs {:.0f}% of the memory, as what you run today does, so a longer sample or "
           "an evaluation may not fit. --headroom {:.0f}% asks for a config that leaves room.",
           100 * share, 100 * objective.headroom)});
}

void FindOversubscribed(const Evidence& evidence, Findings& findings) {
  const std::optional<Machine>& machine = evidence.job.survey.machine;
  // For a tuned file, the check of its config says all that there is to say.
  if (!machine || evidence.job.options.knobs.tuned) return;
  // A config that has lost a tune leaves nothing to do.
  for (const Measurement& probe :
       evidence.best() != nullptr ? std::vector{*evidence.best()} : evidence.probes) {
    if (!Oversubscribes(probe.config, *machine, evidence.job.traits())) continue;
    Config causes = probe.config;
    std::erase_if(causes, [](const auto& setting) {
      return setting.first != knob::kReplicas && setting.first != knob::kThreads &&
             setting.first != knob::kWorkers;
    });
    findings.push_back(
        {"oversubscribed",
         fmt::format(
             "{} keeps {} threads busy on {}, so they wait for each other. "
             "Unless workers mostly wait for storage, use fewer replicas, threads or workers.",
             ToString(causes), CpusUsed(probe.config, evidence.job.traits()),
             Plural(machine->cpus, "CPU"))});
    return;
  }
}

}  // namespace

void FindBottlenecks(const Evidence& evidence, Findings& findings) {
  FindPoorSplit(evidence, findings);
  FindPlateau(evidence, findings);
  FindMemoryBound(evidence, findings);
  FindTightMemory(evidence, findings);
  FindOversubscribed(evidence, findings);
}

}  // namespace autotune
