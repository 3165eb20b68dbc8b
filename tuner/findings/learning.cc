#include <algorithm>
#include <cmath>
#include <cstdint>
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

void FindGlobalBatch(const Measurement& best, const Measurement& baseline, Findings& findings) {
  const int64_t from = GlobalBatch(baseline);
  const int64_t to = GlobalBatch(best);
  if (from == to) return;
  const double factor = static_cast<double>(to) / static_cast<double>(from);
  findings.push_back(
      {"global_batch_changed",
       fmt::format("The global batch goes from {} to {}, which changes what is learned. The usual "
                   "learning rate is then {:.3g} times yours for SGD and {:.3g} times for Adam. "
                   "--global-batch {} keeps it.",
                   from, to, factor, std::sqrt(factor), from)});
}

void FindPrecision(const Measurement& best, const Measurement& baseline, Findings& findings) {
  // A knob of the user's own may switch it too.
  const bool is_knob =
      Text(best.config, knob::kPrecision) != Text(baseline.config, knob::kPrecision);
  const std::string from =
      Text(is_knob ? baseline.config : baseline.observed.knobs, knob::kPrecision);
  const std::string to = Text(is_knob ? best.config : best.observed.knobs, knob::kPrecision);
  if (from == to || from.empty() || to.empty()) return;
  findings.push_back(
      {"precision_changed",
       fmt::format(
           "The precision goes from {} to {}. A few steps cannot show that the model trains "
           "as well in it; {} keeps yours.",
           from, to,
           is_knob ? "--precision " + from : ToString(Difference(baseline.config, best.config)))});
}

// A mean over each micro-batch's tokens weighs a token by how few others share its micro-batch.
void FindChangedGradient(const Measurement& best, const Measurement& baseline, Findings& findings) {
  const auto micro_batch = [](const Measurement& run) {
    return Count(With(run.config, run.observed.knobs), knob::kBatchSize);
  };
  const auto varies = [](const Measurement& run) { return run.padding_share > 0; };
  const std::string& mean = best.observed.loss_mean;
  if (GlobalBatch(best) != GlobalBatch(baseline) || micro_batch(best) == micro_batch(baseline) ||
      mean == "samples" || !(varies(best) || varies(baseline))) {
    return;
  }
  findings.push_back(
      {"gradient_changed",
       fmt::format(
           "The global batch stays {}, but micro-batches of {} in place of {} give another "
           "gradient, {} the loss is a mean over each one's tokens, and the texts differ in "
           "length. Sum the loss and divide it by the tokens of the whole step, or keep "
           "--batch-size {}.",
           GlobalBatch(best), micro_batch(best), micro_batch(baseline),
           mean == "tokens" ? "since" : "if", micro_batch(baseline))});
}

// A schedule in steps trains on more samples if each step has more.
void FindChangedLength(const Measurement& best, const Measurement& baseline, Findings& findings) {
  constexpr double kLonger = 1.15;  // Less may be an epoch's last batch.
  const std::optional<int64_t> steps = best.observed.run_steps;
  if (!steps || !baseline.observed.run_steps || !best.run_seconds || !baseline.run_seconds) return;
  const double factor = static_cast<double>(*steps) * static_cast<double>(GlobalBatch(best)) /
                        static_cast<double>(*baseline.observed.run_steps) /
                        static_cast<double>(GlobalBatch(baseline));
  const bool keeps_steps = steps == baseline.observed.run_steps;
  if (!keeps_steps || (factor < kLonger && kLonger * factor > 1)) return;
  findings.push_back(
      {"run_length_changed",
       fmt::format(
           "The run is {} steps whatever the batch ({}), so the tuned command trains on {:.3g} "
           "times the samples, and takes {:.2g} times as long as today's: {} instead of {}. "
           "The gain holds only for the same work: make it {:.0f} steps.",
           *steps, best.observed.run_steps_by, factor, *best.run_seconds / *baseline.run_seconds,
           FormatSeconds(*best.run_seconds), FormatSeconds(*baseline.run_seconds),
           static_cast<double>(*steps) / factor)});
}

void FindBatchNorm(const Config& best, const Measurement* baseline, Findings& findings) {
  const int64_t batch = Count(best, knob::kBatchSize);
  const bool shrank = baseline != nullptr && batch < Count(baseline->config, knob::kBatchSize);
  if (Count(best, knob::kAccumulation) == 1 && !(shrank && Count(best, knob::kReplicas) > 1))
    return;
  findings.push_back(
      {"batchnorm_accumulation",
       fmt::format(
           "BatchNorm takes its statistics from each micro-batch of {}, not from the global "
           "batch of {}, so training is not the same as with one large batch. A range such "
           "as --batch-size {}..{} keeps the micro-batch larger.",
           batch, GlobalBatch(best), std::min(2 * batch, GlobalBatch(best)), GlobalBatch(best))});
}

}  // namespace

void FindChangesToLearning(const Evidence& evidence, Findings& findings) {
  const Measurement* best = evidence.best();
  const bool is_audited = std::ranges::count(evidence.audited, knob::kBatchSize.str()) > 0;
  if (const Measurement* baseline = evidence.baseline(); best != nullptr && baseline != nullptr) {
    FindGlobalBatch(*best, *baseline, findings);
    FindPrecision(*best, *baseline, findings);
    if (!is_audited) FindChangedGradient(*best, *baseline, findings);
    FindChangedLength(*best, *baseline, findings);
  }
  const Measurement* run = evidence.subject();
  if (run != nullptr &&
      (evidence.job.traits().has_batch_norm || run->observed.batch_norm_layers.value_or(0) > 0))
    FindBatchNorm(run->config, evidence.baseline(), findings);
}

}  // namespace autotune
