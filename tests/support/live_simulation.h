#pragma once

#include <algorithm>
#include <utility>

#include "tests/support/simulation.h"

namespace autotune::testing {

// A command whose starts can be held. Its figures have a noise for each process, and one for each
// look.
struct HeldScript {
  std::function<double(const Config&)> step_seconds = [](const Config&) { return 0.1; };
  // Of a step in a process that was started with another config, beside what it should be.
  std::function<double(const Config&)> live_factor = [](const Config&) { return 1.0; };
  std::function<bool(const Trial&)> fails = [](const Trial&) { return false; };
  Status failure = Status::kFailed;
  Liveness liveness{true, {knob::kThreads, knob::kLayout, knob::kFused}};
  int64_t todays_threads = 1;
  double start_seconds = 15;
  double evaluation_seconds = 0;  // For each step.
  double process_noise = 0.05;
  double look_noise = 0.05;
  double drift = 0;  // The host gets so much slower at some time.
  int turns_to_live = 1000;
};

struct SimulatedLive : Simulated {
  std::vector<Trial> starts;
};

class HeldScriptRuns {
 public:
  HeldScriptRuns(HeldScript script, int seed)
      : script_(std::move(script)),
        random_(seed),
        drifts_at_(static_cast<double>(random_() % 200)) {}

  Measurement Run(const Trial& trial, SimulatedLive& tune) {
    const bool may_switch = trial.process == Process::kAny || trial.process == Process::kTurn;
    auto held = std::ranges::find(held_, trial.config, &Start::config);
    if (held == held_.end()) {
      held = std::ranges::find_if(held_, [&](const Start& start) {
        return script_.liveness.CanSwitch(start.config, trial.config);
      });
    }
    const bool switches = may_switch && held != held_.end() && held->turns_left-- > 0;
    if (!switches && trial.process != Process::kBeside) held_.clear();
    if (script_.fails(trial) || (!switches && trial.process == Process::kTurn)) {
      held_.clear();
      return Failed(trial.config, script_.failure);
    }
    if (!switches) {
      tune.starts.push_back(trial);
      held = held_.insert(held_.end(),
                          {trial.config, Noise(script_.process_noise), script_.turns_to_live});
    }
    const double pace = held->luck * (tune.seconds > drifts_at_ ? 1 + script_.drift : 1);
    const double factor = held->config == trial.config ? 1 : script_.live_factor(trial.config);
    Measurement result = Timed(trial.config, script_.step_seconds(trial.config) * factor * pace *
                                                 Noise(script_.look_noise));
    if (trial.process != Process::kTurn) {
      AddOverhead(result, &Measurement::evaluation_seconds,
                  script_.evaluation_seconds * pace * Noise(script_.look_noise));
    }
    const double doubt = 1 + 2 * script_.look_noise;
    result.interval = {result.samples_per_second / doubt, result.samples_per_second * doubt};
    result.is_held = trial.process != Process::kOwn;
    result.wall_seconds = switches ? 1.2 : script_.start_seconds;
    if (switches) result.spared_seconds = script_.start_seconds - 1.2;
    return result;
  }

 private:
  struct Start {
    Config config;
    double luck;
    int turns_left;
  };

  double Noise(double deviation) { return std::exp(deviation * normal_(random_)); }

  HeldScript script_;
  std::mt19937 random_;
  std::normal_distribution<double> normal_;
  double drifts_at_;
  std::vector<Start> held_;
};

inline SimulatedLive SimulateLive(const HeldScript& script, int seed, double budget_seconds = 300) {
  const SpaceRequest request = RequestOf({{knob::kThreads, "1,2"},
                                          {knob::kLayout, "contiguous,channels_last"},
                                          {knob::kAllocator, "default,retain"},
                                          {knob::kFused, "off,on"}});
  Search search(BuildSpace(request).space,
                {.budget_seconds = budget_seconds,
                 .baseline = MakeBaseline(request, {{knob::kThreads, script.todays_threads}}, {}),
                 .liveness = script.liveness});
  HeldScriptRuns runs(script, seed);
  SimulatedLive tune;
  while (const auto trial = search.Ask(tune.seconds)) {
    const Measurement result = runs.Run(*trial, tune);
    tune.seconds += result.wall_seconds.value_or(0);
    search.Tell(result);
  }
  static_cast<Recommendation&>(tune) = search.Recommend();
  return tune;
}

// The steps are so much faster where the knob has this value.
inline auto GainFrom(KnobName knob, const std::string& value, double gain) {
  return [knob = knob.str(), value, gain](const Config& config) {
    return Text(config, knob) == value ? 0.1 / gain : 0.1;
  };
}

}  // namespace autotune::testing
