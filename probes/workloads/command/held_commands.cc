#include "probes/workloads/command/held_commands.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/stopwatch.h"
#include "base/strings.h"
#include "probes/ranks/trial_watch.h"
#include "probes/system/hardware/gpu_choice.h"
#include "search/domain/knobs.h"
#include "search/domain/retiming.h"
#include "search/policy/cost_model.h"

namespace autotune {
namespace {

// A flag may do more than the switch of the same knob, unless all that it can reach is a loader.
// An audit shows that such a flag works, and a knob that the user has listed gets none.
bool ActsAsSwitch(const std::string& knob, const CommandJob& job, const Observed& seen) {
  const UserCommand& command = job.command;
  const auto route = command.routes.find(knob);
  if (route == command.routes.end())
    return knob == knob::kThreads && !command.Mentions(knob) && !seen.own_threads;
  return route->second.via == Route::kSwitch ||
         (FindKnob(knob)->is_of_loader && !job.listed.contains(knob));
}

// With null, the hook leaves the knob as the script has it.
nlohmann::json ValuesForHook(const Config& config, const Liveness& liveness, const Routes& routes) {
  Config values;
  for (const std::string& knob : liveness.knobs) {
    if (config.contains(knob)) values[knob] = config.at(knob);
  }
  nlohmann::json json = KnobsAsJson(values);
  for (const auto& [knob, value] : values) {
    if (knob != knob::kThreads && !FindKnob(knob)->is_of_loader && routes.at(knob).today == value)
      json[knob] = nullptr;
  }
  return json;
}

bool HasTakenEffect(const Measurement& turn, const Config& changes) {
  return turn.observed.switch_error.empty() &&
         std::ranges::all_of(changes, [&](const auto& change) {
           return !HasEffect(change.first, turn.config) ||
                  turn.observed.ValueOf(change.first) == change.second;
         });
}

// The ranks look for the order less and less often, and an evaluation may come first.
bool Hold(StartedRanks& ranks, const Measurement& run) {
  constexpr double kSpareSeconds = 3;
  constexpr double kSpareSteps = 3;
  constexpr double kStepsToALook = 8;
  const double steps =
      kSpareSteps + static_cast<double>(run.steps_seen.value_or(0)) / kStepsToALook;
  return ranks.Hold(kSpareSeconds + steps * run.step_seconds);
}

bool StartsWorkersEachEpoch(const Config& config) {
  return Count(config, knob::kWorkers, 0) > 0 && Text(config, knob::kPersistentWorkers) != "on";
}

}  // namespace

Liveness LivenessOf(const CommandJob& job, const Observed& seen) {
  Liveness liveness{.takes_turns = job.may_take_turns && !seen.live_knobs.empty()};
  for (const std::string& knob : Split(seen.live_knobs, ',')) {
    if (liveness.takes_turns && FindKnob(knob) != nullptr && ActsAsSwitch(knob, job, seen))
      liveness.knobs.insert(knob);
  }
  return liveness;
}

bool HeldCommands::Keep(std::unique_ptr<StartedRanks> ranks, const Measurement& start) {
  const Observed& seen = start.observed;
  if (!ranks || seen.live_knobs.empty() || seen.rehearsal == "unfinished" ||
      start.has_uneven_steps || !Hold(*ranks, start)) {
    return false;
  }
  held_.push_back({std::move(ranks), start, start.config});
  return true;
}

void HeldCommands::RenameLatest(const Config& config) {
  if (!held_.empty()) held_.back().config = held_.back().start.config = config;
}

std::optional<Neighbours> HeldCommands::MakeRoom(const CommandJob& job, const ProbeLimits& limits) {
  constexpr double kMostShare = 0.45;
  Neighbours neighbours;
  double device_bytes = 0;
  for (const Held& held : held_) {
    neighbours.host_bytes += held.start.host_memory_bytes.value_or(0);
    device_bytes += held.start.memory_bytes.value_or(0);
  }
  if (neighbours.host_bytes > kMostShare * limits.host_memory_bytes.value_or(INFINITY) ||
      device_bytes > kMostShare * limits.device_memory_bytes.value_or(INFINITY)) {
    Clear();
  }
  if (held_.empty()) return std::nullopt;
  neighbours.context_bytes = ContextBytes(job.gpus, held_.front().start.observed.gpu_reports);
  return neighbours;
}

std::optional<Measurement> HeldCommands::Serve(const Trial& trial, const CommandJob& job,
                                               const Supervision& supervision) {
  auto held = std::ranges::find(held_, trial.config, &Held::config);
  if (held == held_.end()) {
    held = std::ranges::find_if(held_, [&](const Held& each) {
      return LivenessOf(job, each.start.observed).CanSwitch(each.start.config, trial.config);
    });
  }
  if (held == held_.end()) return std::nullopt;
  Supervision informed = supervision;
  informed.neighbours = {.context_bytes =
                             ContextBytes(job.gpus, held_.front().start.observed.gpu_reports)};
  const Stopwatch clock;
  std::optional<Measurement> turn = TakeTurn(*held, trial, job, informed);
  if (turn) {
    turn->is_held = Hold(*held->ranks, *turn);
    turn->wall_seconds = clock.Seconds();
    if (trial.process != Process::kTurn) turn = AsProbe(*turn, *held);
  }
  if (!turn || !turn->is_held) Clear();
  return turn;
}

std::optional<Measurement> HeldCommands::TakeTurn(Held& held, Trial trial, const CommandJob& job,
                                                  const Supervision& supervision) {
  constexpr double kLeastSeconds = 0.6;
  trial.purpose = Purpose::kConfirm;  // It then waits for a second step after the warm-up.
  trial.seconds_to_see = kLeastSeconds;
  trial.rate_to_beat.reset();
  // One that hangs must leave the time for a start.
  trial.seconds_allowed = std::min(trial.seconds_allowed, 2 * SecondsToRepeat(held.start));
  const Liveness liveness = LivenessOf(job, held.start.observed);
  held.ranks->GoOnWith(trial.config, ValuesForHook(trial.config, liveness, job.command.routes));
  const Config changes = Difference(trial.config, std::exchange(held.config, trial.config));
  std::optional<Measurement> turn =
      WatchTrial(trial, BindToCommand(job, trial, Rehearsing::kNot), supervision, *held.ranks);
  if (!turn || !turn->ok() || turn->observed.ended_by_itself || !HasTakenEffect(*turn, changes))
    return std::nullopt;
  const bool has_new_workers =
      Count(trial.config, knob::kWorkers, 0) > 0 && std::ranges::any_of(changes, [](auto& change) {
        return FindKnob(change.first)->is_of_loader;
      });
  if (has_new_workers)
    held.worker_start_seconds =
        std::max(0.0, turn->startup_seconds.value_or(0) - turn->step_seconds);
  return turn;
}

Measurement HeldCommands::AsProbe(const Measurement& turn, const Held& held) {
  const Measurement& start = held.start;
  Measurement probe = WithStepsOf(turn, start);
  probe.config = turn.config;
  probe.is_held = turn.is_held;
  probe.memory_bytes = turn.memory_bytes;
  probe.host_memory_bytes = turn.host_memory_bytes;
  probe.spared_seconds = std::max(0.0, SecondsToRepeat(start) - turn.wall_seconds.value_or(0));
  probe.startup_seconds = start.startup_seconds;
  for (const auto& [knob, value] : Difference(turn.config, start.config))
    probe.observed.Set(knob, value);
  const int more_starts = static_cast<int>(StartsWorkersEachEpoch(turn.config)) -
                          static_cast<int>(StartsWorkersEachEpoch(start.config));
  if (const auto steps = static_cast<double>(start.observed.epoch_steps.value_or(0)); steps > 0) {
    const double added = std::max(more_starts * held.worker_start_seconds / steps,
                                  -start.epoch_change_seconds.value_or(0));
    if (added != 0) AddOverhead(probe, &Measurement::epoch_change_seconds, added);
    ForecastRun(probe);
  }
  return probe;
}

}  // namespace autotune
