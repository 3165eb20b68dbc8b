#include "probes/steps/books.h"

#include <algorithm>
#include <cmath>

#include "probes/steps/occasions.h"

namespace autotune {
namespace {

using protocol::Step;

// A probe goes on for at most this long, or twice what it was to see, to settle a doubt.
constexpr double kDoubtSeconds = 10;
// A probe sees about this much unless it is asked to see more.
constexpr double kShortLookSeconds = 1.5;
constexpr double kShortLookSteps = 12;
// A script that compiles in this many steps in a row does so in its ordinary steps.
constexpr size_t kAlwaysCompiling = 3;

Trial LookAtLaterEpochs(Trial trial) {
  if (trial.purpose == Purpose::kSoak) trial.purpose = Purpose::kMeasure;
  trial.seconds_to_see = 0;
  return trial;
}

// Moves a result's steps this share of the way to another's.
Measurement Blend(Measurement result, const Measurement& other, double share) {
  const double before = result.samples_per_second;
  const double factor = std::lerp(1.0, before / other.samples_per_second, share);
  const double others_scale = before * result.step_seconds / SamplesPerStep(other);
  for (const MeasurementField& phase : kPhaseFields) {
    std::optional<double>& seconds = result.*phase.member;
    const std::optional<double>& others = other.*phase.member;
    if (seconds && others) seconds = std::lerp(*seconds, *others * others_scale, share);
  }
  result.step_seconds *= factor;
  SlowDown(result, factor);
  return result;
}

// Two short looks differ by noise. So the later epochs are taken to be like the first, but for a
// wait for input that has changed, as a cache would make it, and for a difference beyond all noise.
Measurement LaterAsFarAsTheyDiffer(Measurement first, const Measurement& later) {
  constexpr double kBeyondNoise = 1.5;
  constexpr double kChangedInput = 0.1;
  const auto work = [](const Measurement& of) {
    return of.tokens_per_second.value_or(of.samples_per_second);
  };
  if (first.tokens_per_second.has_value() != later.tokens_per_second.has_value()) return first;
  if (std::abs(std::log(work(later) / work(first))) > std::log(kBeyondNoise)) return later;
  if (!first.input_seconds || !later.input_seconds) return first;
  const double input = *later.input_seconds * SamplesPerStep(first) / SamplesPerStep(later);
  const double change = input - *first.input_seconds;
  if (std::abs(change) < kChangedInput * first.step_seconds) return first;
  SlowDown(first, 1 + change / first.step_seconds);
  first.step_seconds += change;
  first.input_seconds = input;
  return first;
}

// Adds to `result` what stalls add to `calm` in `stalling`.
Measurement WithStalls(Measurement result, const Measurement& stalling, const Measurement& calm) {
  const auto pace = [](const Measurement& of) {
    return 1 / of.tokens_per_second.value_or(of.samples_per_second);
  };
  const double factor = 1 + (pace(stalling) - pace(calm)) / pace(result);
  const double added = (factor - 1) * result.step_seconds;
  const double input = stalling.input_seconds.value_or(0) - calm.input_seconds.value_or(0);
  const double waited = result.input_seconds ? std::max(0.0, std::min(input, added)) : 0;
  if (result.input_seconds) *result.input_seconds += waited;
  if (result.compute_seconds) *result.compute_seconds += added - waited;
  result.step_seconds += added;
  SlowDown(result, factor);
  return result;
}

double SkippedShare(const std::vector<Step>& steps) {
  double skipped = 0;
  double trained = 0;
  for (const Step& step : steps) {
    if (step.rehearsed) continue;
    skipped += static_cast<double>(step.skipped_batches);
    trained += static_cast<double>(step.micro_steps.value_or(1));
  }
  return skipped > 1 ? skipped / (skipped + trained) : 0;
}

}  // namespace

Books::Books(const Trial& trial, bool patiently)
    : trial_(trial),
      patient_(patiently),
      first_epoch_(trial, patiently),
      later_epochs_(LookAtLaterEpochs(trial), patiently) {}

bool Books::StartsEpoch(size_t index) const {
  return index > 0 && steps_[index].epoch != steps_[index - 1].epoch;
}

// Where an epoch has only one step, that is the ordinary one.
bool Books::IsOrdinary(size_t index) const {
  if (index == 0) return true;
  if (steps_[index].rehearsed || (StartsEpoch(index) && index > 1 && !StartsEpoch(index - 1)))
    return false;
  const auto compiles = [](const Step& step) { return step.compile_seconds.has_value(); };
  return !compiles(steps_[index]) ||
         (index >= kAlwaysCompiling &&
          std::ranges::all_of(std::span(steps_).first(index).last(kAlwaysCompiling), compiles));
}

void Books::Add(const Step& step, double seconds_covered) {
  const bool ends_rehearsal = !steps_.empty() && steps_.back().rehearsed && !step.rehearsed;
  steps_.push_back(step);
  const size_t index = steps_.size() - 1;
  const double seconds =
      std::max(SecondsWithPauses(step) - step.compile_seconds.value_or(0), seconds_covered);
  if (index > 0) seconds_ += seconds;
  seconds_covered_ += seconds_covered;
  rehearsals_ += ends_rehearsal;
  seconds_since_rehearsal_ = ends_rehearsal ? 0 : seconds_since_rehearsal_ + seconds;
  has_rehearsed_epoch_ |= step.rehearsed && StartsEpoch(index);
  if (IsOrdinary(index)) {
    (step.epoch == 0 || !patient_ ? first_epoch_ : later_epochs_)
        .Add(WithoutCompiling(step), seconds_covered);
  }
}

bool Books::HasSeenEnough(const Observed& seen) const {
  if (!HasSample()) return false;
  if (trial_.purpose == Purpose::kSoak) {
    constexpr double kLongestSoak = 2;
    const double soaked = seconds_covered_ / trial_.soak_seconds;
    return steps_.size() > 2 && soaked >= (steps_.size() < kSoakSteps ? kLongestSoak : 1);
  }
  if (seconds_ < trial_.seconds_to_see) return false;
  if (!patient_) return first_epoch_.Done();
  const Sampler& sampler = steps_.back().epoch == 0 ? first_epoch_ : later_epochs_;
  const double patience = std::max(kDoubtSeconds, 2 * trial_.seconds_to_see);
  if (seconds_ < patience)
    return sampler.Done(trial_.is_brief) && sampler.IsSettled() && !MayRecurSoon(steps_, seen);
  // Pauses or the change of epoch may leave the steps themselves next to no time.
  return sampler.Done() || (sampler.HasSample() && sampler.seconds() < seconds_ / 4);
}

bool Books::AwaitsStall() const {
  return first_epoch_.HasSample() && later_epochs_.StallCount() == 0 &&
         !later_epochs_.WouldMeetStallsOf(first_epoch_);
}

// A few steps can show that nothing has changed. Where something has, they become the figure.
bool Books::HasSeenLaterEpochs() const {
  if (later_epochs_.Done()) return true;
  const bool is_quoted = trial_.purpose == Purpose::kMeasure || trial_.purpose == Purpose::kSoak;
  if (is_quoted || !first_epoch_.HasSample() || !later_epochs_.Done(/*briefly=*/true)) return false;
  const Measurement first = first_epoch_.Summary();
  return LaterAsFarAsTheyDiffer(first, later_epochs_.Summary()).step_seconds == first.step_seconds;
}

bool Books::HasRehearsed(size_t count) const {
  if (rehearsals_ < count) return false;
  if (!has_rehearsed_epoch_ || (HasSeenLaterEpochs() && !AwaitsStall())) return true;
  return later_epochs_.HasSample() && seconds_since_rehearsal_ > kDoubtSeconds / 2;
}

std::vector<Step> Books::WholeEpochs() const {
  std::vector<Step> whole;
  size_t later = 0;
  const auto rehearsal = std::ranges::find(steps_, true, &Step::rehearsed);
  const int64_t last_epoch = (rehearsal == steps_.end() ? steps_.back() : *rehearsal).epoch;
  for (size_t i = 1; i < steps_.size(); ++i) {
    if (steps_[i].epoch == 0 || !IsOrdinary(i)) continue;
    ++later;
    if (steps_[i].epoch < last_epoch) whole.push_back(WithoutCompiling(steps_[i]));
  }
  return 2 * whole.size() >= later ? whole : std::vector<Step>();
}

std::optional<Measurement> Books::LaterEpochs() const {
  if (const std::vector<Step> whole = WholeEpochs(); !whole.empty())
    return MeanOf(whole, trial_.config);
  if (!later_epochs_.HasSample()) return std::nullopt;
  if (!first_epoch_.HasSample()) return later_epochs_.Summary();
  const bool has_lone_stall = later_epochs_.StallCount() == 1;
  if (later_epochs_.seconds() > first_epoch_.seconds() && !has_lone_stall)
    return later_epochs_.Summary();
  // A look that has met one stall, or was too short for any, cannot tell how often they come.
  if (!has_lone_stall && !AwaitsStall())
    return LaterAsFarAsTheyDiffer(first_epoch_.Summary(), later_epochs_.Summary());
  const Measurement calm = first_epoch_.SummaryWithoutStalls();
  return WithStalls(LaterAsFarAsTheyDiffer(calm, later_epochs_.SummaryWithoutStalls()),
                    first_epoch_.Summary(), calm);
}

// Stalls come too seldom for a few steps, and what a data set caches depends on the steps before.
bool Books::HasUnevenSteps() const {
  constexpr double kClearlyLessWaiting = 0.2;
  const auto stalls = [](const Sampler& of) { return of.HasSample() && of.StallCount() > 0; };
  if (stalls(first_epoch_) || stalls(later_epochs_)) return true;
  if (!first_epoch_.HasSample() || !later_epochs_.HasSample()) return false;
  const auto waiting = [](const Measurement& of) {
    return of.input_seconds.value_or(0) / of.step_seconds;
  };
  return waiting(first_epoch_.Summary()) - waiting(later_epochs_.Summary()) > kClearlyLessWaiting;
}

Measurement Books::Summary(const Observed& seen) const {
  const std::optional<Measurement> later = LaterEpochs();
  Measurement result = later ? *later : first_epoch_.Summary();
  const double warm_up = first_epoch_.HasSample() ? first_epoch_.WarmUpSeconds() : 0;
  if (later && first_epoch_.HasSample() && seen.epoch_steps && seen.run_steps) {
    const double share =
        static_cast<double>(*seen.epoch_steps) / static_cast<double>(*seen.run_steps);
    result = Blend(result, first_epoch_.Summary(), std::min(share, 1.0));
  }
  double compiling = 0;
  for (const Step& step : steps_) compiling += step.compile_seconds.value_or(0);
  if (compiling > 0) result.compile_seconds = compiling;
  if (!patient_) return result;

  result.has_uneven_steps = HasUnevenSteps();
  std::vector<bool> is_ordinary(steps_.size());
  for (size_t i = 0; i < steps_.size(); ++i) is_ordinary[i] = IsOrdinary(i);
  const Occasions occasions = BookOccasions(steps_, is_ordinary, result, seen);
  for (const auto& [member, seconds] : occasions.seconds_per_step)
    AddOverhead(result, member, seconds);
  result.once_seconds = warm_up + occasions.once_seconds;
  result.seen_seconds = seconds_;
  result.observed.evaluation_place = occasions.evaluation_place;
  if (steps_.back().epoch > 0) result.observed.epochs_seen = steps_.back().epoch + 1;
  if (const double share = SkippedShare(steps_); share > 0) result.observed.skipped_share = share;
  const double rarest = std::max(occasions.longest_period_seconds,
                                 first_epoch_.HasSample() ? first_epoch_.SecondsToSettle() : 0);
  result.settling_seconds = std::min(rarest, seconds_);
  const double needed =
      std::max({rarest, kShortLookSeconds, kShortLookSteps * result.step_seconds});
  if (const double more = std::min(trial_.seconds_to_see, seconds_) - needed; more > 0)
    result.lingered_seconds = more;
  return result;
}

void Books::ObserveBatches(size_t replica_count, Observed& observed) const {
  // The upper quartile passes over an epoch's short last batch, and a rare step with extra ones.
  std::vector<Step> steps(steps_.begin() + 1, steps_.end());
  if (observed.traced_step > 0 && observed.traced_step < std::ssize(steps_))
    steps = {steps_[*observed.traced_step]};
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
