#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/measurement.h"
#include "tuner/findings/evidence.h"
#include "tuner/findings/findings.h"

namespace autotune {
namespace {

// Without a smaller cost, training would not be a quarter faster.
constexpr double kBoundShare = 0.2;

std::string InputRemedy(const Measurement& run, const Evidence& evidence) {
  constexpr double kMostlyWaiting = 0.5;
  bool waits = false;
  for (const Measurement& probe : evidence.probes) {
    waits |= probe.observed.input_cpu_share.value_or(1) < kMostlyWaiting;
  }
  if (run.observed.dataset == "tf.data") {
    return "Give the pipeline's map calls num_parallel_calls=tf.data.AUTOTUNE, end it with "
           "prefetch(tf.data.AUTOTUNE), and cache() what is the same in each epoch.";
  }
  if (!run.observed.keras.empty()) {
    return "Load the batches beside the training: give a PyDataset or a DataLoader workers, or use "
           "a tf.data pipeline that ends with prefetch.";
  }
  const bool tunable =
      !evidence.job.traits().is_users_program || evidence.job.survey.Takes(knob::kWorkers);
  if (!tunable) {
    return "Try more loader workers: give --workers 0..8, or put {workers} where the command takes "
           "their number.";
  }
  if (waits) {
    return fmt::format(
        "Loading mostly waits, as for a disk or a network, so more workers than CPUs "
        "can help: try --workers 0..{}.",
        std::max<int64_t>(8, 4 * Count(run.config, knob::kWorkers, 0)));
  }
  return "Loading cannot keep up: give it more workers and CPUs, or decode and augment less.";
}

}  // namespace

void FindSlowPhases(const Evidence& evidence, Findings& findings) {
  const Measurement* run = evidence.subject();
  if (run == nullptr) return;
  const auto find = [&](const char* kind, const std::optional<double>& seconds, const char* doing,
                        const std::string& remedy) {
    const double share = seconds.value_or(0) / SecondsAllTold(*run);
    if (share < kBoundShare || share >= 1) return;
    findings.push_back(
        {kind,
         fmt::format("{:.0f}% of the step is spent {}. Without that, {} samples/s would be {}. {}",
                     100 * share, doing, FormatNumber(run->samples_per_second),
                     FormatNumber(run->samples_per_second / (1 - share)), remedy)});
  };
  find("input_bound", run->input_seconds, "waiting for input", InputRemedy(*run, evidence));
  find("sync_bound", run->sync_seconds, "waiting for gradient sync",
       "The link is slow for this model: more samples between syncs (a larger batch, or "
       "accumulation) or fewer replicas lose less.");
  find("update_bound", run->update_seconds, "in the optimizer",
       "The batch is small for this many weights: a larger global batch or strategy=sharded "
       "spreads that cost. If the optimizer is not fused yet, fusing it helps too.");
}

}  // namespace autotune
