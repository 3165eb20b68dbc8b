#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "probes/workloads/common/workload.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/observed.h"
#include "tuner/findings/evidence.h"
#include "tuner/findings/findings.h"

namespace autotune {
namespace {

std::string MismatchCause(const Measurement& probe, const std::vector<Measurement>& probes) {
  const int64_t replicas = Count(probe.observed.knobs, knob::kReplicas);
  const auto is_divided = [&](KnobName knob) {
    return replicas > 1 &&
           Count(probe.observed.knobs, knob, 0) * replicas == Count(probe.config, knob);
  };
  if (is_divided(knob::kBatchSize)) {
    return "It divides the batch size among the ranks: give it {batch_size*replicas}.";
  }
  if (is_divided(knob::kAccumulation)) {
    return "It divides the accumulation count among the ranks: give it {accumulation*replicas}.";
  }
  for (const KnobName knob : {knob::kBatchSize, knob::kAccumulation, knob::kReplicas}) {
    const auto shows_ignored = [&](const Measurement& other) {
      return other.ok() && Count(other.config, knob) != Count(probe.config, knob) &&
             Count(other.observed.knobs, knob, 0) == Count(probe.observed.knobs, knob, -1);
    };
    if (std::ranges::any_of(probes, shows_ignored)) {
      return fmt::format("It ignores {{{}}}: check the flag that carries it.", knob.view());
    }
  }
  return "Check what its flags mean; if the count is wrong, give --samples-per-step.";
}

void FindBatchMismatch(const Evidence& evidence, Findings& findings) {
  for (const Measurement& probe : evidence.probes) {
    // Without a first run, the factors that are no knobs are known only from the run itself.
    Config asked = probe.config;
    for (const KnobName knob : {knob::kBatchSize, knob::kAccumulation, knob::kReplicas}) {
      if (probe.observed.knobs.contains(knob))
        asked.try_emplace(knob, probe.observed.knobs.at(knob));
    }
    if (!probe.observed.global_batch.has_value() ||
        !probe.observed.knobs.contains(knob::kBatchSize) ||
        GlobalBatch(probe) == GlobalBatch(asked) ||
        GlobalBatch(asked) > probe.observed.dataset_size.value_or(GlobalBatch(asked))) {
      continue;
    }
    findings.push_back(
        {"batch_mismatch",
         fmt::format("{} should make a global batch of {}, but the command trained on {} samples a "
                     "step. {} Throughput counts the samples really seen{}.",
                     ToString(probe.config), GlobalBatch(asked), GlobalBatch(probe),
                     MismatchCause(probe, evidence.probes),
                     evidence.job.objective.observed_limits.Most()
                         ? ", and no config that broke the batch limit is recommended"
                         : "")});
    return;
  }
}

void FindIneffectiveKnobs(const Evidence& evidence, Findings& findings) {
  for (const std::string& knob : ReservedKnobNames()) {
    // Scripts divide these two among their ranks, which FindBatchMismatch explains.
    if (knob == knob::kBatchSize || knob == knob::kAccumulation) continue;
    const auto shows = [&](const Measurement& probe) {
      return probe.ok() && probe.config.contains(knob) && probe.observed.knobs.contains(knob);
    };
    // Where the same value held in another config, it is another knob that overrides it.
    const auto differs = std::ranges::find_if(evidence.probes, [&](const Measurement& probe) {
      return shows(probe) && HasEffect(knob, probe.config) &&
             std::ranges::none_of(evidence.probes, [&](const Measurement& other) {
               return shows(other) && other.config.at(knob) == probe.config.at(knob) &&
                      other.observed.knobs.at(knob) == probe.config.at(knob);
             });
    });
    if (differs == evidence.probes.end()) continue;
    findings.push_back(
        {"no_effect",
         fmt::format("{0}={1} had no effect: the command ran with {0}={2}. It ignores "
                     "the value, or sets its own.",
                     knob, Text(differs->config, knob), Text(differs->observed.knobs, knob))});
  }
}

void FindUnseen(const Measurement& run, const Evidence& evidence, Findings& findings) {
  const Observed& seen = run.observed;
  if (seen.counted_by == "assumed") {
    findings.push_back(
        {"samples_assumed",
         fmt::format("Samples could not be counted, so {} a step is assumed, from the knobs. If "
                     "that is wrong, give --samples-per-step.",
                     seen.samples_per_step.value_or(0))});
  }
  if (seen.dataset == "FakeData") {
    findings.push_back({"synthetic_data",
                        "The command trained on torchvision's FakeData, so real "
                        "input was not measured."});
  } else if (!run.input_seconds && seen.keras.empty() &&
             std::ranges::count(evidence.comparisons, Companion::kSyntheticData,
                                &Comparison::kind) == 0) {
    findings.push_back(
        {"input_not_measured",
         "No DataLoader was seen, so any wait for input is within the step and was not measured "
         "apart. If the command has a switch for synthetic data, name it with --synthetic-args."});
  }
  if (seen.caches_input && seen.epoch_cut_after && seen.run_steps > seen.epoch_steps) {
    findings.push_back(
        {"cache_not_seen",
         "The pipeline caches its samples, but no probe ran long enough to fill the cache. Later "
         "epochs may be faster than these figures. To see them, give --rehearse off and a --watch "
         "or --soak of more than an epoch."});
  }
  const auto most = [&](std::optional<int64_t> Observed::* fact) {
    int64_t count = 0;
    for (const Measurement& probe : evidence.probes) {
      if (probe.config == run.config) count = std::max(count, (probe.observed.*fact).value_or(0));
    }
    return std::max(count, (seen.*fact).value_or(0));
  };
  int64_t shapes = seen.shapes.value_or(0);
  for (const Measurement& probe : evidence.probes)
    shapes = std::max(shapes, probe.observed.shapes.value_or(0));
  if (shapes > 1 && !seen.scanned_share) {
    findings.push_back(
        {"varying_shapes",
         fmt::format(
             "The batches had {} different shapes, so the worst batch may not have been seen, "
             "and may need more memory. `autotune check` looks for it, and "
             "trains on it.",
             shapes)});
  }
  if (!seen.rehearsal_error.empty()) {
    findings.push_back({"rehearsal_failed",
                        "The figures leave out what follows an epoch, since a rehearsal of that "
                        "crashed. The real run may crash there too: " +
                            seen.rehearsal_error});
  } else if (most(&Observed::evaluations) == 0) {
    findings.push_back({"evaluation_not_seen",
                        "No evaluation was seen. If the run has one, neither its time nor its "
                        "memory is in the figures. --probe-args can bring one forward."});
  }
}

}  // namespace

void FindCommandSurprises(const Evidence& evidence, Findings& findings) {
  if (!evidence.job.traits().is_users_program) return;
  FindBatchMismatch(evidence, findings);
  FindIneffectiveKnobs(evidence, findings);
  if (const Measurement* run = evidence.subject()) FindUnseen(*run, evidence, findings);
}

}  // namespace autotune
