#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include <fmt/format.h>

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

void FindPrecision(const Config& best, const Config& baseline, Findings& findings) {
  const std::string from = Text(baseline, knob::kPrecision);
  if (from == Text(best, knob::kPrecision)) return;
  findings.push_back({"precision_changed",
                      fmt::format("The precision goes from {} to {}. A few steps cannot show that "
                                  "the model trains as well in it; --precision {} keeps yours.",
                                  from, Text(best, knob::kPrecision), from)});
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
  if (const Measurement* baseline = evidence.baseline(); best != nullptr && baseline != nullptr) {
    FindGlobalBatch(*best, *baseline, findings);
    FindPrecision(best->config, baseline->config, findings);
  }
  const Measurement* run = evidence.subject();
  if (run != nullptr &&
      (evidence.job.traits().has_batch_norm || run->observed.batch_norm_layers.value_or(0) > 0))
    FindBatchNorm(run->config, evidence.baseline(), findings);
}

}  // namespace autotune
