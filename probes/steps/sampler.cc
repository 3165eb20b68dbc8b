#include "probes/steps/sampler.h"

#include <algorithm>

namespace autotune {
namespace {

using protocol::Step;
using Steps = std::span<const Step>;

struct Effort {
  double least_seconds;
  double most_seconds;
  double half_width;  // Of the 95% interval, relative.
};
constexpr Effort kQuick{0.3, 1.0, 0.06};
constexpr Effort kThorough{1.0, 2.5, 0.03};

// A step this much slower than those that follow is still warming up.
constexpr double kWarmingUp = 1.1;
constexpr double kStillFalling = 1.3;

constexpr double kPatience = 3;
constexpr size_t kPatientSteps = 12;
constexpr double kLongestSoak = 2;

double Seconds(Steps steps) {
  double seconds = 0;
  for (const Step& step : steps) seconds += step.step_seconds;
  return seconds;
}

double Samples(Steps steps) {
  double samples = 0;
  for (const Step& step : steps) samples += static_cast<double>(step.samples);
  return samples;
}

double SecondsPerSample(Steps steps) { return Seconds(steps) / Samples(steps); }

// Neighbouring steps are alike, so the interval rests on the means of at most ten stretches.
double RelativeHalfWidth(Steps steps) {
  const size_t stretches = std::min<size_t>(steps.size(), 10);
  std::vector<double> means;
  for (size_t i = 0; i < stretches; ++i) {
    const size_t from = i * steps.size() / stretches;
    const size_t to = (i + 1) * steps.size() / stretches;
    means.push_back(SecondsPerSample(steps.subspan(from, to - from)));
  }
  return MeanInterval(means, 0.95).high / Mean(means) - 1;
}

// The longest stretch that ends with as many batches waiting as it began with. In any other, the
// steps live off what was loaded during warm-up, or stop short of the next wait.
Steps WithLevelQueue(Steps steps) {
  std::map<std::optional<int64_t>, size_t> first_at;
  Steps longest;
  for (size_t i = 0; i < steps.size(); ++i) {
    const size_t first = first_at.try_emplace(steps[i].waiting_batches, i).first->second;
    if (i - first >= longest.size()) longest = steps.subspan(first + 1, i - first);
  }
  return longest;
}

}  // namespace

std::optional<Step> StepJoiner::Add(const Step& step, size_t ranks) {
  std::vector<Step>& reports = waiting_[step.index];
  reports.push_back(step);
  if (reports.size() < ranks) return std::nullopt;
  // The phases are those of the rank that the others waited for.
  Step whole = std::ranges::min(reports, {}, &Step::sync_seconds);
  const double longest = std::ranges::max(reports, {}, &Step::step_seconds).step_seconds;
  if (whole.sync_seconds) *whole.sync_seconds += longest - whole.step_seconds;
  whole.step_seconds = longest;
  whole.samples = 0;
  for (const Step& report : reports) {
    whole.samples += report.samples;
    whole.device_memory_bytes = std::max(whole.device_memory_bytes, report.device_memory_bytes);
    whole.compile_seconds = std::max(whole.compile_seconds, report.compile_seconds);
    whole.waiting_batches = std::min(whole.waiting_batches, report.waiting_batches);
  }
  waiting_.erase(step.index);
  return whole;
}

void Sampler::Add(const Step& step, double seconds_covered) {
  compile_seconds_ += step.compile_seconds.value_or(0);
  seconds_covered_ += seconds_covered;
  if (steps_.empty() || !step.compile_seconds) steps_.push_back(step);
}

// The first step never counts. Warm-up lasts until a step is first as fast as the later ones, so a
// stall after that stays in the mean.
Steps Sampler::Warm() const {
  const Steps steps = Steps(steps_).subspan(1);
  std::vector<double> later;
  for (size_t i = steps.size() / 2; i < steps.size(); ++i) {
    later.push_back(SecondsPerSample(steps.subspan(i, 1)));
  }
  const double limit = kWarmingUp * Median(later);
  size_t first = 0;
  while (SecondsPerSample(steps.subspan(first, 1)) > limit) ++first;
  return steps.subspan(first);
}

Steps Sampler::Steady() const {
  const Steps warm = Warm();
  const Steps level = warm.back().waiting_batches ? WithLevelQueue(warm) : warm;
  return level.empty() ? warm : level;
}

bool Sampler::HasLost(Steps steady) const {
  if (!trial_.rate_to_beat || patient_ || Seconds(steady) < kQuick.least_seconds / 2) return false;
  double fastest = 0;
  for (const Step& step : steady) fastest = std::max(fastest, 1 / SecondsPerSample({&step, 1}));
  // A lone second step may still be warming up.
  return fastest * (steps_.size() == 2 ? 1.5 : 1.15) < *trial_.rate_to_beat;
}

bool Sampler::Done() const {
  if (!HasSample()) return false;
  if (trial_.purpose == Purpose::kSoak) {
    const double soaked = seconds_covered_ / trial_.soak_seconds;
    return steps_.size() > 2 && soaked >= (steps_.size() < kSoakSteps ? kLongestSoak : 1);
  }
  const Steps steady = Steady();
  if (HasLost(steady)) return true;
  const Effort& effort = trial_.purpose == Purpose::kMeasure ? kThorough : kQuick;
  const double stretch = patient_ ? kPatience : 1;
  const double seconds = std::max(Seconds(steady), seconds_covered_) / stretch;
  // A few equally slow first steps look just like a steady state.
  if (patient_ && steps_.size() < kPatientSteps && seconds < kPatience * kQuick.most_seconds)
    return false;
  // A queue that drains slowly looks level for a few steps.
  constexpr size_t kStepsToSeeDrain = 8;
  if (steady.back().waiting_batches && WithLevelQueue(Warm()).size() < kStepsToSeeDrain) {
    return Seconds(Warm()) / stretch >= kStepsToSeeDrain * effort.most_seconds && steady.size() > 1;
  }
  if (seconds >= effort.most_seconds) {
    // A step this long says as much as a quick look can. A figure to quote needs a second, to show
    // that warm-up is over: either it counts too, or it was only a little slower.
    if (steady.size() > 1 || trial_.purpose == Purpose::kExplore) return true;
    const Steps before = Steps(steps_).last(2).first(1);
    return trial_.purpose == Purpose::kConfirm && steps_.size() > 2 &&
           SecondsPerSample(before) < kStillFalling * SecondsPerSample(steady);
  }
  return steady.size() >= 3 && seconds >= effort.least_seconds &&
         RelativeHalfWidth(steady) <= effort.half_width;
}

Measurement Sampler::Summary() const {
  const Steps steady = Steady();
  const auto count = static_cast<double>(steady.size());
  Measurement result{.config = trial_.config,
                     .samples_per_second = 1 / SecondsPerSample(steady),
                     .step_seconds = Seconds(steady) / count};
  if (steady.size() > 1) {
    const double factor = 1 + RelativeHalfWidth(steady);
    result.interval = {result.samples_per_second / factor, result.samples_per_second * factor};
  }
  const auto mean = [&](std::optional<double> Step::* phase) -> std::optional<double> {
    double total = 0;
    for (const Step& step : steady) {
      const std::optional<double>& seconds = step.*phase;
      if (!seconds) return std::nullopt;
      total += *seconds;
    }
    return total / count;
  };
  result.input_seconds = mean(&Step::input_seconds);
  result.compute_seconds = mean(&Step::compute_seconds);
  result.sync_seconds = mean(&Step::sync_seconds);
  result.update_seconds = mean(&Step::update_seconds);
  if (compile_seconds_ > 0) result.compile_seconds = compile_seconds_;
  return result;
}

void Sampler::ObserveBatches(size_t replica_count, Observed& observed) const {
  // The upper quartile passes over an epoch's short last batch, and a rare step with extra ones.
  std::vector<Step> steps(steps_.begin() + 1, steps_.end());
  const auto full = steps.begin() + std::ssize(steps) * 3 / 4;
  std::ranges::nth_element(steps, full, {}, &Step::samples);
  const auto replicas = static_cast<int64_t>(replica_count);
  if (!observed.samples_per_step) observed.samples_per_step = full->samples;
  observed.knobs.try_emplace(knob::kReplicas, replicas);
  if (full->micro_steps > 0) {
    observed.knobs.try_emplace(knob::kAccumulation, *full->micro_steps);
    observed.knobs.try_emplace(knob::kBatchSize,
                               std::max<int64_t>(1, full->samples / replicas / *full->micro_steps));
  }
}

}  // namespace autotune
