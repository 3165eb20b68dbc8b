#include "probes/steps/sampler.h"

#include <algorithm>
#include "probes/steps/occasions.h"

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
constexpr size_t kBriefSteps = 4;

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

// Texts differ in length, so their work is counted in tokens.
bool HasTokens(Steps steps) { return steps.front().tokens && steps.back().tokens; }

double Work(const Step& step, bool in_tokens) {
  return static_cast<double>(in_tokens ? step.tokens.value_or(step.samples) : step.samples);
}

double Pace(Steps steps, bool in_tokens = false) {
  double work = 0;
  for (const Step& step : steps) work += Work(step, in_tokens);
  return Seconds(steps) / work;
}

double MedianPace(Steps steps, bool in_tokens) {
  std::vector<double> paces;
  for (const Step& step : steps) paces.push_back(Pace({&step, 1}, in_tokens));
  return Median(paces);
}

// Neighbouring steps are alike, so the interval rests on the means of a few stretches.
double RelativeHalfWidth(Steps steps, size_t most_stretches = 10) {
  const size_t stretches = std::min(steps.size(), most_stretches);
  std::vector<double> means;
  for (size_t i = 0; i < stretches; ++i) {
    const size_t from = i * steps.size() / stretches;
    const size_t to = (i + 1) * steps.size() / stretches;
    means.push_back(Pace(steps.subspan(from, to - from), HasTokens(steps)));
  }
  return MeanInterval(means, 0.95).high / Mean(means) - 1;
}

// The places of the steps that take several times as long as usual, and too long for a hiccup.
std::vector<size_t> Stalls(Steps steps) {
  constexpr double kTimesUsual = 4;
  constexpr double kLeastSeconds = 0.25;
  const bool in_tokens = HasTokens(steps);
  const double pace = MedianPace(steps, in_tokens);
  std::vector<size_t> stalls;
  for (size_t i = 0; i < steps.size(); ++i) {
    const double usual = pace * Work(steps[i], in_tokens);
    if (steps[i].step_seconds > std::max(kTimesUsual * usual, usual + kLeastSeconds))
      stalls.push_back(i);
  }
  return stalls;
}

// Where stalls come at intervals, only whole intervals give them their right weight.
Steps InWholeIntervals(Steps steps) {
  const std::vector<size_t> stalls = Stalls(steps);
  if (stalls.size() < 2) return steps;
  const size_t between = stalls.back() - stalls.front();
  const size_t outside = std::max(stalls.front(), steps.size() - stalls.back());
  const bool is_regular = 2 * outside * (stalls.size() - 1) <= 3 * between;
  return is_regular ? steps.subspan(stalls.front() + 1, between) : steps;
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
  // The phases are those of the rank that the others waited for. They also wait for the pauses of
  // one that evaluates or saves alone.
  const auto paused = [](const Step& of) { return SecondsWithPauses(of) - of.step_seconds; };
  const Step& pausing = *std::ranges::max_element(reports, {}, paused);
  Step whole = paused(pausing) > 0 ? pausing : std::ranges::min(reports, {}, &Step::sync_seconds);
  const double longest =
      SecondsWithPauses(std::ranges::max(reports, {}, SecondsWithPauses)) - paused(whole);
  if (whole.sync_seconds) *whole.sync_seconds += longest - whole.step_seconds;
  whole.step_seconds = longest;
  whole.samples = 0;
  whole.tokens = whole.positions = std::nullopt;
  for (const Step& report : reports) {
    whole.samples += report.samples;
    if (report.tokens) whole.tokens = whole.tokens.value_or(0) + *report.tokens;
    if (report.positions) whole.positions = whole.positions.value_or(0) + *report.positions;
    whole.device_memory_bytes = std::max(whole.device_memory_bytes, report.device_memory_bytes);
    whole.compile_seconds = std::max(whole.compile_seconds, report.compile_seconds);
    whole.waiting_batches = std::min(whole.waiting_batches, report.waiting_batches);
    whole.epoch = std::max(whole.epoch, report.epoch);
    whole.rehearsed |= report.rehearsed;
    whole.is_warm_up |= report.is_warm_up;
  }
  waiting_.erase(step.index);
  return whole;
}

Measurement MeanOf(Steps steps, const Config& config, size_t stretches) {
  const auto count = static_cast<double>(steps.size());
  const double seconds = Seconds(steps);
  Measurement result{.config = config,
                     .samples_per_second = Samples(steps) / seconds,
                     .step_seconds = seconds / count};
  if (steps.size() > 1) {
    const double factor = 1 + RelativeHalfWidth(steps, stretches);
    result.interval = {result.samples_per_second / factor, result.samples_per_second * factor};
  }
  const auto mean = [&]<typename T>(std::optional<T> Step::* field) -> std::optional<double> {
    double total = 0;
    for (const Step& step : steps) {
      const std::optional<T>& value = step.*field;
      if (!value) return std::nullopt;
      total += static_cast<double>(*value);
    }
    return total / count;
  };
  result.input_seconds = mean(&Step::input_seconds);
  result.compute_seconds = mean(&Step::compute_seconds);
  result.sync_seconds = mean(&Step::sync_seconds);
  result.update_seconds = mean(&Step::update_seconds);
  if (const auto tokens = mean(&Step::tokens)) {
    result.tokens_per_second = *tokens / result.step_seconds;
    result.padding_share = std::max(0.0, 1 - *tokens / mean(&Step::positions).value_or(*tokens));
  }
  return result;
}

void Sampler::Add(const Step& step, double seconds_covered) {
  if (step.is_warm_up) *this = Sampler(trial_, patient_);
  if (!steps_.empty()) seconds_ += std::max(step.step_seconds, seconds_covered);
  seconds_covered_ += seconds_covered;
  steps_.push_back(step);
}

// The first step never counts. Warm-up lasts until a step is first as fast as the later ones, so a
// stall after that stays in the mean. A script's first steps may also be too fast to last.
Steps Sampler::Warm() const {
  const Steps steps = Steps(steps_).subspan(1);
  const bool in_tokens = HasTokens(steps);
  const double later = MedianPace(steps.subspan(steps.size() / 2), in_tokens);
  const auto pace = [&](size_t index) { return Pace(steps.subspan(index, 1), in_tokens); };
  size_t first = 0;
  while (pace(first) > kWarmingUp * later) ++first;
  if (patient_ && first < steps.size() / 2 &&
      kStillFalling * MedianPace(steps.subspan(first, (steps.size() + 3) / 4), in_tokens) < later) {
    while (first + 1 < steps.size() && kWarmingUp * pace(first) < later) ++first;
  }
  return steps.subspan(first);
}

Steps Sampler::Level() const {
  const Steps warm = Warm();
  const Steps level = warm.back().waiting_batches ? WithLevelQueue(warm) : warm;
  return level.empty() ? warm : level;
}

Steps Sampler::Steady() const { return patient_ ? InWholeIntervals(Level()) : Level(); }

bool Sampler::IsSettled() const {
  constexpr size_t kLeastThird = 3;
  constexpr double kWeightyShare = 0.1;
  const Steps warm = Warm();
  const std::vector<size_t> stalls = Stalls(warm);
  if (stalls.size() == 1 && warm[stalls.front()].step_seconds > kWeightyShare * Seconds(warm))
    return false;
  const size_t third = (steps_.size() - 1) / 3;
  if (third < kLeastThird) return true;
  const Steps before = Steps(steps_).last(2 * third).first(third);
  const Steps last = Steps(steps_).last(third);
  const bool in_tokens = HasTokens(Steps(steps_).last(2 * third));
  const double by_mean = Pace(last, in_tokens) / Pace(before, in_tokens);
  const double by_median = MedianPace(last, in_tokens) / MedianPace(before, in_tokens);
  return kWarmingUp * std::max(by_mean, by_median) > 1 &&
         std::min(by_mean, by_median) < kStillFalling;
}

bool Sampler::HasLost(Steps steady) const {
  if (!trial_.rate_to_beat || patient_ || Seconds(steady) < kQuick.least_seconds / 2) return false;
  double fastest = 0;
  for (const Step& step : steady) fastest = std::max(fastest, 1 / Pace({&step, 1}));
  // A lone second step may still be warming up.
  return fastest * (steps_.size() == 2 ? 1.5 : 1.15) < *trial_.rate_to_beat;
}

bool Sampler::Done(bool briefly) const {
  if (!HasSample()) return false;
  const Steps steady = Steady();
  if (HasLost(steady)) return true;
  const Effort& effort = trial_.purpose == Purpose::kMeasure ? kThorough : kQuick;
  const double stretch = patient_ && !briefly ? kPatience : 1;
  const double seconds = std::max(Seconds(steady), seconds_covered_) / stretch;
  // A few equally slow first steps look just like a steady state.
  const size_t least_steps = briefly ? kBriefSteps : kPatientSteps;
  if (patient_ && steps_.size() < least_steps && seconds < kPatience * kQuick.most_seconds)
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
           Pace(before) < kStillFalling * Pace(steady);
  }
  return steady.size() >= 3 && seconds >= effort.least_seconds &&
         RelativeHalfWidth(steady) <= effort.half_width;
}

Measurement Sampler::Summary() const {
  constexpr size_t kStretches = 10;
  const Steps steady = Steady();
  const size_t intervals = steady.size() < Level().size() ? Stalls(steady).size() : 0;
  return MeanOf(steady, trial_.config,
                intervals > 1 ? std::min(intervals, kStretches) : kStretches);
}

size_t Sampler::StallCount() const { return Stalls(Steady()).size(); }

Measurement Sampler::SummaryWithoutStalls() const {
  const Steps steady = Steady();
  const std::vector<size_t> stalls = Stalls(steady);
  std::vector<Step> calm;
  for (size_t i = 0; i < steady.size(); ++i) {
    if (!std::ranges::binary_search(stalls, i)) calm.push_back(steady[i]);
  }
  return MeanOf(calm, trial_.config);
}

bool Sampler::WouldMeetStallsOf(const Sampler& earlier) const {
  constexpr double kIntervals = 1.2;
  const size_t stalls = earlier.StallCount();
  return stalls == 0 || static_cast<double>(Warm().size() * stalls) >=
                            kIntervals * static_cast<double>(earlier.Steady().size());
}

double Sampler::WarmUpSeconds() const {
  const Steps warming = Steps(steps_).subspan(1, steps_.size() - 1 - Warm().size());
  return std::max(0.0, Seconds(warming) - Samples(warming) * Pace(Steady()));
}

double Sampler::SecondsToSettle() const {
  constexpr double kWeightyShare = 0.03;
  constexpr double kIntervalsToSee = 2.2;
  const Steps warm = Warm();
  const double warming = Seconds(Steps(steps_).subspan(1)) - Seconds(warm);
  const std::vector<size_t> stalls = Stalls(warm);
  double stalled = 0;
  for (const size_t place : stalls) stalled += warm[place].step_seconds;
  const double intervals =
      stalled > kWeightyShare * Seconds(warm)
          ? kIntervalsToSee * Seconds(warm) / static_cast<double>(stalls.size())
          : 0;
  // A figure that a command prints may stand for many steps.
  return (2 * warming + intervals) * seconds_ / Seconds(Steps(steps_).subspan(1));
}

}  // namespace autotune
