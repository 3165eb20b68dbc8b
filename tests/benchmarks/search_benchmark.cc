// What the search costs and how far it can be trusted, on invented machines.
//   search_benchmark planning | false-gains | true-gains

#include <fmt/format.h>

#include "base/stopwatch.h"
#include "tests/support/live_simulation.h"

namespace autotune::testing {
namespace {

// Fitting all surrogates to 100 measurements with phases and memory, and choosing the next probe.
double SecondsToPlan(const Space& space) {
  std::mt19937 random(0);
  const Simulator law = [](const Config& config) {
    const double bytes = 1e9 + 2e7 * Amount(config, knob::kBatchSize);
    if (bytes > 8e9) return Failed(config, Status::kOutOfMemory);
    const double sync = 0.05 * std::log(Amount(config, knob::kReplicas));
    Measurement result = Timed(config, sync + 0.01 +
                                           (8 + Amount(config, knob::kBatchSize)) / 500 /
                                               std::pow(Amount(config, std::string("a")), 0.1));
    result.sync_seconds = sync;
    result.update_seconds = 0.01;
    result.memory_bytes = bytes;
    return result;
  };
  const Simulator machine = Noisy(law, random, 0.05, 0.05);
  Search search(space, {.objective = {7.2e9}});
  std::vector<Measurement> results;
  results.reserve(200);
  for (int i = 0; i < 200; ++i) results.push_back(machine(space.At(random() % space.size())));
  for (size_t i = 0, known = 0; known < 100; ++i) known = search.Resume({results.at(i)}, {});
  const Stopwatch clock;
  search.Ask(0);
  return clock.Seconds();
}

void Planning() {
  const std::string ten = "1,2,4,8,16,32,64,128,256,512";
  std::map<std::string, std::string> knobs{
      {knob::kBatchSize, ten}, {knob::kReplicas, ten}, {"a", ten}, {"b", ten}};
  std::vector<Space> spaces;
  for (const char* further : {"c", "d", ""}) {
    spaces.push_back(BuildSpace(RequestOf(knobs)).space);
    knobs[further] = ten;
  }
  std::vector<std::vector<double>> seconds(spaces.size());
  for (int round = 0; round < 9; ++round) {
    for (size_t i = 0; i < spaces.size(); ++i) seconds[i].push_back(SecondsToPlan(spaces[i]));
  }
  for (size_t i = 0; i < spaces.size(); ++i) {
    fmt::print("{:>8} configs, 100 measurements: {:.3f} s to plan a probe (median of 9)\n",
               spaces[i].size(), Median(seconds[i]));
  }
}

void TrueGains() {
  constexpr int kTunes = 200;
  for (const double gain : {1.0, 1.1, 1.25, 2.0}) {
    fmt::print("a true gain of {:.2f}x\n", gain);
    for (const auto& [budget, may_extend] : {std::pair{330, false}, {330, true}, {1200, false}}) {
      std::vector<double> seconds;
      std::vector<double> claims;
      for (const Simulated& tune : TunesWithGain(kTunes, gain, budget, may_extend)) {
        seconds.push_back(tune.seconds);
        if (HasProvenGain(tune)) claims.push_back(tune.speedup->ratio);
      }
      fmt::print("  {} budget of {} s: {:.0f} s on average; {} of {} confirm a gain{}\n",
                 may_extend ? "a default" : "a set", budget, Mean(seconds), claims.size(), kTunes,
                 claims.empty() ? "" : fmt::format(", of {:.2f}x", Median(claims)));
    }
  }
}

void FalseGainsInTurns() {
  for (const bool has_live_knobs : {true, false}) {
    for (const auto& [process, drift] : {std::pair{0.05, 0.0}, {0.05, 0.3}, {0.15, 0.3}}) {
      HeldScript script{.evaluation_seconds = 0.003, .process_noise = process, .drift = drift};
      if (!has_live_knobs) script.liveness.knobs.clear();
      int claims = 0;
      for (int tune = 0; tune < 1000; ++tune) claims += HasProvenGain(SimulateLive(script, tune));
      fmt::print(
          "{} of 1000 with turns and {} live knobs (processes differ by {:.0f}%, and the host "
          "slows by {:.0f}%)\n",
          claims, script.liveness.knobs.size(), 100 * process, 100 * drift);
    }
  }
}

void TrueGainsInTurns() {
  constexpr int kTunes = 200;
  for (const double gain : {1.0, 1.1, 1.25, 2.0}) {
    for (const auto& [knob, value] :
         {std::pair{knob::kFused, "on"}, {knob::kAllocator, "retain"}}) {
      for (const bool takes_turns : {true, false}) {
        HeldScript script{.step_seconds = GainFrom(knob, value, gain)};
        script.liveness.takes_turns = takes_turns;
        std::vector<double> seconds;
        int claims = 0;
        for (int seed = 0; seed < kTunes; ++seed) {
          const SimulatedLive tune = SimulateLive(script, seed, 330);
          seconds.push_back(tune.seconds);
          claims += HasProvenGain(tune);
        }
        fmt::print(
            "{:.2f}x from {}, {} live trials: {:.0f} s on average; {} of {} confirm a gain\n", gain,
            knob.str(), takes_turns ? "with" : "without", Mean(seconds), claims, kTunes);
      }
    }
  }
}

}  // namespace
}  // namespace autotune::testing

int main(int argc, char** argv) try {
  const std::string which = argc == 2 ? argv[1] : "";
  if (which == "planning") {
    autotune::testing::Planning();
  } else if (which == "false-gains") {
    for (const double drift : {0.0, 0.3}) {
      fmt::print("{} of 1000 tunes of equal configs claim a gain (the host slows by {:.0f}%)\n",
                 autotune::testing::FalseGains(1000, 0.08, 0.05, drift), 100 * drift);
    }
    autotune::testing::FalseGainsInTurns();
  } else if (which == "true-gains") {
    autotune::testing::TrueGains();
    autotune::testing::TrueGainsInTurns();
  } else {
    std::fputs("usage: search_benchmark planning | false-gains | true-gains\n", stderr);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
