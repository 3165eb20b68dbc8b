#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>

#include "autotune/search.h"
#include "base/input_error.h"
#include "search/domain/config.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/parallelism.h"
#include "search/domain/trial.h"
#include "search/policy/recommendation.h"
#include "search/policy/search.h"
#include "search/policy/search_options.h"
#include "search/space/baseline.h"
#include "search/space/space_builder.h"

namespace autotune {
namespace {

SpaceRequest RequestFor(const TunerOptions& options) {
  // What the hardware allows is the caller's to say, through its knobs and its failures.
  constexpr int64_t kPlenty = int64_t{1} << 40;
  SpaceRequest request{.machine = {.cpus = kPlenty, .gpus = kPlenty, .nodes = kPlenty},
                       .limits = {options.global_batch, options.max_global_batch}};
  for (const auto& [knob, values] : options.knobs)
    request.choices[knob] = ParseChoices(knob, values);
  if (request.choices.empty()) throw InputError("there is no knob to tune");
  if (request.limits.Most() < 1 && request.limits.Most())
    throw InputError("a global batch must be 1 or more");
  return request;
}

SearchOptions SearchOptionsFor(const TunerOptions& options, const SpaceRequest& request) {
  SearchOptions search{.budget_seconds = options.budget_seconds,
                       .max_probes = options.max_probes,
                       .objective = {.memory_limit_bytes = options.memory_limit_bytes},
                       .has_exact_figures = !options.confirm,
                       .seed = options.seed};
  Config today;
  for (const auto& [knob, text] : options.baseline) {
    if (!options.knobs.contains(knob))
      throw InputError("the baseline's " + knob + " is not among the knobs");
    today[knob] = ParseKnobValue(knob, text);
  }
  if (today.empty()) return search;
  search.baseline = MakeBaseline(request, today, {});
  return search;
}

KnobTexts TextsOf(const Config& config) {
  KnobTexts texts;
  for (const auto& [knob, value] : config) texts[knob] = ToString(value);
  return texts;
}

bool IsPositive(double number) { return number > 0 && std::isfinite(number); }

}  // namespace

struct Tuner::State {
  State(const TunerOptions& options, const SpaceRequest& request)
      : search(BuildSpace(request).space, SearchOptionsFor(options, request)),
        has_budget(options.budget_seconds.has_value()) {}

  Search search;
  bool has_budget;
  double elapsed_seconds = 0;
  std::optional<Trial> open;
};

Tuner::Tuner(const TunerOptions& options) try
    : state_(std::make_unique<State>(options, RequestFor(options))) {
} catch (const InputError& error) {
  throw std::invalid_argument(error.what());
}

Tuner::Tuner(Tuner&& other) noexcept = default;
Tuner& Tuner::operator=(Tuner&& other) noexcept = default;
Tuner::~Tuner() = default;

std::optional<KnobTexts> Tuner::Ask() {
  if (!state_->open) state_->open = state_->search.Ask(state_->elapsed_seconds);
  return state_->open ? std::optional(TextsOf(state_->open->config)) : std::nullopt;
}

void Tuner::Tell(const Timing& timing) {
  if (!state_->open) throw std::logic_error("Tell needs an Ask before it");
  const bool ran = timing.outcome == Timing::Outcome::kOk;
  if ((ran && !IsPositive(timing.step_seconds)) || !IsPositive(timing.wall_seconds.value_or(1)) ||
      !IsPositive(timing.memory_bytes.value_or(1))) {
    throw std::invalid_argument("times and sizes must be finite and above 0");
  }
  if (state_->has_budget && !timing.wall_seconds)
    throw std::invalid_argument("a budget needs wall_seconds");
  Measurement result{.config = state_->open->config,
                     .memory_bytes = timing.memory_bytes,
                     .wall_seconds = timing.wall_seconds};
  if (ran) {
    result.step_seconds = timing.step_seconds;
    result.samples_per_second =
        static_cast<double>(GlobalBatch(result.config)) / timing.step_seconds;
  } else {
    result.status =
        timing.outcome == Timing::Outcome::kFailed ? Status::kFailed : Status::kOutOfMemory;
  }
  state_->open.reset();
  state_->elapsed_seconds += timing.wall_seconds.value_or(0);
  state_->search.Tell(result);
}

TunerResult Tuner::Result() const {
  const Recommendation found = state_->search.Recommend();
  TunerResult result{.confirmed = found.confirmed, .probes = found.probes.size()};
  if (!found.best) return result;
  result.best = TextsOf(found.best->config);
  result.samples_per_second = found.best->samples_per_second;
  if (found.speedup && found.speedup->interval) {
    result.gain = {found.speedup->ratio, found.speedup->interval->low,
                   found.speedup->interval->high};
  }
  return result;
}

}  // namespace autotune
