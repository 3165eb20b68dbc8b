// A user's program, written against the public headers of release 0.1.0 and using all of them. If
// it stops compiling, so do theirs: mend the headers, not this file.
//
//   released_api               searches in its own process, and prints the winner
//   released_api BATCH RANKS   reports steps until autotune has enough, or 50 of them without it

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>

#include "autotune/search.h"
#include "autotune/steps.h"

namespace {

using autotune::KnobTexts;
using autotune::StepReporter;
using autotune::Timing;
using autotune::Tuner;
using autotune::TunerOptions;
using autotune::TunerResult;

template <typename Type, typename... Members>
constexpr bool kAre = (std::is_same_v<Type, Members> && ...);

static_assert(kAre<std::map<std::string, std::string>, KnobTexts, decltype(TunerOptions::knobs),
                   decltype(TunerOptions::baseline)>);
static_assert(kAre<std::optional<std::int64_t>, decltype(TunerOptions::global_batch),
                   decltype(TunerOptions::max_global_batch)>);
static_assert(kAre<std::optional<double>, decltype(TunerOptions::budget_seconds),
                   decltype(TunerOptions::memory_limit_bytes), decltype(Timing::wall_seconds),
                   decltype(Timing::memory_bytes)>);
static_assert(kAre<double, decltype(Timing::step_seconds), decltype(TunerResult::Gain::ratio),
                   decltype(TunerResult::Gain::low), decltype(TunerResult::Gain::high),
                   decltype(TunerResult::samples_per_second)>);
static_assert(kAre<bool, decltype(TunerOptions::confirm), decltype(TunerResult::confirmed)>);
static_assert(kAre<std::optional<std::size_t>, decltype(TunerOptions::max_probes)>);
static_assert(kAre<std::uint64_t, decltype(TunerOptions::seed)>);
static_assert(kAre<std::size_t, decltype(TunerResult::probes)>);
static_assert(kAre<std::optional<KnobTexts>, decltype(TunerResult::best)>);
static_assert(kAre<std::optional<TunerResult::Gain>, decltype(TunerResult::gain)>);
static_assert(std::is_nothrow_move_constructible_v<Tuner>);
static_assert(std::is_nothrow_move_assignable_v<Tuner>);
static_assert(static_cast<int>(Timing::Outcome::kOk) == 0 &&
              static_cast<int>(Timing::Outcome::kOutOfMemory) == 1 &&
              static_cast<int>(Timing::Outcome::kFailed) == 2);

void Require(bool holds, const std::string& claim) {
  if (!holds) throw std::runtime_error("no longer true: " + claim);
}

template <typename Error, typename Call>
bool Throws(const Call& call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

// Braces give the fields in order, so this program also needs that order.
TunerOptions Options() {
  const KnobTexts knobs{
      {"batch_size", "16..64"}, {"accumulation", "1,2,4"}, {"fused", "none,Apex-v2,broken"}};
  const KnobTexts baseline{{"batch_size", "16"}, {"accumulation", "4"}, {"fused", "none"}};
  return {knobs, baseline, 64, 128, 1000.0, std::size_t{20}, 8e9, true, 7};
}

Timing Time(const KnobTexts& settings) {
  const double batch = std::stod(settings.at("batch_size"));
  if (settings.at("fused") == "broken") return {Timing::Outcome::kFailed, 0, 1.0};
  if (batch > 32) return {Timing::Outcome::kOutOfMemory, 0, 1.0};
  const double micro_step = (0.032 + 0.001 * batch) / (settings.at("fused") == "none" ? 1 : 2);
  return {Timing::Outcome::kOk, std::stod(settings.at("accumulation")) * micro_step, 1.0,
          1e8 * batch};
}

void CheckDefaultsAndErrors() {
  const TunerOptions none;
  Require(none.confirm && none.seed == 0 && !none.budget_seconds, "the options' defaults");
  Require(Timing().outcome == Timing::Outcome::kOk, "a timing is ok unless it says otherwise");
  Require(Throws<std::invalid_argument>([&] { Tuner{none}.Ask(); }), "a tuner needs a knob");
  Tuner tuner(Options());
  Require(!tuner.Result().best, "there is no best before the first timing");
  Require(Throws<std::logic_error>([&] { tuner.Tell(Time(Options().baseline)); }),
          "Tell needs an Ask");
  const std::optional<KnobTexts> asked = tuner.Ask();
  Require(asked && asked == tuner.Ask(), "Ask repeats itself until it is told");
  Require(Throws<std::invalid_argument>([&] { tuner.Tell(Timing()); }), "a step takes time");
}

void Search() {
  Tuner first(Options());
  Tuner tuner(std::move(first));
  tuner = Tuner(Options());
  while (const std::optional<KnobTexts> settings = tuner.Ask()) tuner.Tell(Time(*settings));
  const TunerResult result = std::as_const(tuner).Result();
  Require(result.best && result.confirmed && result.gain, "a clear gain is confirmed");
  Require(result.probes > 1 && result.probes <= Options().max_probes, "probes are counted");
  const TunerResult::Gain gain = *result.gain;
  Require(1 < gain.low && gain.low <= gain.ratio && gain.ratio <= gain.high,
          "the gain lies in its interval");
  for (const auto& [knob, value] : *result.best) std::cout << knob << '=' << value << ' ';
  std::cout << result.samples_per_second << ' ' << gain.ratio << '\n';
}

void Train(std::int64_t batch, int ranks) {
  using std::chrono_literals::operator""ms;
  StepReporter first = ranks == 1 ? StepReporter() : StepReporter(0, ranks);
  std::deque<StepReporter> others;
  for (int rank = 1; rank < ranks; ++rank) others.emplace_back(rank, ranks);
  const bool is_probe = std::getenv("AUTOTUNE_SOCKET") != nullptr;
  int steps = 0;
  for (bool goes_on = true; goes_on && (is_probe || steps < 50); ++steps) {
    first.SkipTime();
    std::this_thread::sleep_for(1ms);
    first.InputReady();
    std::this_thread::sleep_for(2ms);
    goes_on = first.EndStep(batch, 0.5);
    for (StepReporter& other : others) goes_on &= other.EndStep(batch);
  }
  std::cout << steps << " steps\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 3) {
    Train(std::stoll(argv[1]), std::stoi(argv[2]));
  } else {
    CheckDefaultsAndErrors();
    Search();
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
