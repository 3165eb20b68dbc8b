#include <gmock/gmock.h>

#include <ranges>

#include "search/domain/retiming.h"
#include "tests/support/live_simulation.h"

namespace autotune::testing {
namespace {

size_t ConfirmingStarts(const SimulatedLive& tune) {
  return std::ranges::count(tune.starts, Purpose::kConfirm, &Trial::purpose);
}

HeldScript Quiet(KnobName knob, const std::string& value, double gain) {
  return {.step_seconds = GainFrom(knob, value, gain), .process_noise = 0.005, .look_noise = 0.005};
}

TEST(Turns, AGainFromASwitchIsConfirmedInTheWinnersOwnStart) {
  const SimulatedLive tune = SimulateLive(Quiet(knob::kFused, "on", 1.1), 0);
  ASSERT_TRUE(HasProvenGain(tune));
  EXPECT_NEAR(tune.speedup->ratio, 1.1, 0.02);
  EXPECT_EQ(ConfirmingStarts(tune), 1);
  EXPECT_EQ(tune.starts.back().config, tune.best->config);
  EXPECT_LT(tune.starts.size(), tune.probes.size());
}

TEST(Turns, WhatRecursGetsAStartOfEachAndWidensTheInterval) {
  HeldScript script = Quiet(knob::kFused, "on", 2);
  script.evaluation_seconds = 0.05;
  const SimulatedLive tune = SimulateLive(script, 0);
  ASSERT_TRUE(HasProvenGain(tune));
  EXPECT_NEAR(tune.speedup->ratio, 0.15 / 0.1, 0.03);
  EXPECT_LT(tune.speedup->interval->low, 1.35);
  EXPECT_EQ(ConfirmingStarts(tune), 2);
}

TEST(Turns, AClearWinnerInAnotherProcessNeedsOneRoundAndAllowsForLuck) {
  const SimulatedLive tune = SimulateLive(Quiet(knob::kAllocator, "retain", 2), 0);
  ASSERT_TRUE(HasProvenGain(tune));
  EXPECT_EQ(tune.rounds, 1);
  EXPECT_EQ(ConfirmingStarts(tune), 2);
  EXPECT_EQ(tune.starts.back().process, Process::kBeside);
  EXPECT_NEAR(tune.speedup->interval->low, 2 / 1.25, 0.05);
}

TEST(Turns, ASmallGainInAnotherProcessNeedsNewProcessesInEachRound) {
  const SimulatedLive tune = SimulateLive(Quiet(knob::kAllocator, "retain", 1.1), 0);
  ASSERT_TRUE(HasProvenGain(tune));
  EXPECT_GE(tune.rounds, kLeastRounds);
  EXPECT_EQ(ConfirmingStarts(tune), 2 * tune.rounds);
}

TEST(Turns, AProvenGainInAnotherProcessEndsOnceItsIntervalIsNarrow) {
  const SimulatedLive tune = SimulateLive(Quiet(knob::kAllocator, "retain", 1.3), 0);
  ASSERT_TRUE(HasProvenGain(tune));
  EXPECT_EQ(tune.rounds, 2);
}

TEST(Turns, TwoPassesOfARoundGiveAnIntervalAsWideAsTheirNoise) {
  HeldScript script{.step_seconds = GainFrom(knob::kAllocator, "retain", 2), .start_seconds = 3};
  script.process_noise = 0.005;
  for (int seed = 0; seed < 20; ++seed) {
    const SimulatedLive tune = SimulateLive(script, seed);
    ASSERT_TRUE(HasProvenGain(tune));
    EXPECT_LT(tune.best->interval->high / tune.best->samples_per_second, 1.25) << seed;
  }
}

TEST(Turns, TheLeaderStartsFirstAndOnlyAConfigThatHasHadAStartGetsABriefOne) {
  std::vector<Config> configs;
  std::vector<Measurement> probes;
  for (const int64_t batch : {1, 2, 4}) {
    Measurement& probe =
        probes.emplace_back(Timed(configs.emplace_back(Config{{knob::kBatchSize, batch}}), 0.1));
    probe.is_held = true;
    probe.settling_seconds = 2;
  }
  probes[2].spared_seconds = 10;
  Confirmation confirmation(configs, std::nullopt);
  Turns turns(confirmation, probes, {true, {}});
  for (const size_t finalist : {1, 2, 0}) {
    const Trial start = turns.Next().value_or(Trial());
    EXPECT_EQ(start.config, configs[finalist]);
    EXPECT_EQ(start.is_brief, finalist == 0);
    EXPECT_EQ(start.seconds_to_see, finalist == 0 ? 2 : 0);
    turns.Tell(probes[finalist]);
  }
}

TEST(Turns, EveryLiveKnobIsTriedBeforeTheSearchPaysForAStart) {
  for (int seed = 0; seed < 10; ++seed) {
    const SimulatedLive tune = SimulateLive({.todays_threads = 2, .start_seconds = 3}, seed);
    const Config& today = tune.probes.front().config;
    Config changed;
    for (const Measurement& probe : tune.probes | std::views::drop(1)) {
      if (!probe.spared_seconds) break;
      changed = With(changed, Difference(probe.config, today));
    }
    EXPECT_EQ(changed.size(), 3) << seed;
  }
}

TEST(Turns, AGainThatOnlyASwitchedProcessShowsIsNotClaimed) {
  HeldScript script = Quiet(knob::kFused, "on", 1);
  script.live_factor = [](const Config& of) { return Text(of, knob::kFused) == "on" ? 0.5 : 1; };
  script.evaluation_seconds = 0.01;
  EXPECT_FALSE(HasProvenGain(SimulateLive(script, 0)));
}

TEST(Turns, AFailedTurnIsChargedToNobody) {
  HeldScript script = Quiet(knob::kFused, "on", 1.5);
  script.fails = [](const Trial& trial) { return trial.process == Process::kTurn; };
  const SimulatedLive tune = SimulateLive(script, 0);
  ASSERT_TRUE(HasProvenGain(tune));
  EXPECT_EQ(ConfirmingStarts(tune), 2 * tune.rounds);
  EXPECT_TRUE(std::ranges::all_of(tune.confirmation_runs, &Measurement::ok));
}

TEST(Turns, AStartThatHangsBesideAnotherIsMadeAgainAlone) {
  HeldScript script = Quiet(knob::kAllocator, "retain", 1.5);
  script.fails = [](const Trial& trial) { return trial.process == Process::kBeside; };
  script.failure = Status::kTimeout;
  const SimulatedLive tune = SimulateLive(script, 0);
  ASSERT_TRUE(HasProvenGain(tune));
  EXPECT_TRUE(std::ranges::all_of(tune.confirmation_runs, &Measurement::ok));
}

TEST(Turns, AFinalistThatWasOnlyTriedLiveIsNeverSparedItsStart) {
  Measurement first = Timed({{knob::kThreads, int64_t{1}}}, 0.1);
  const Measurement second = Timed({{knob::kThreads, int64_t{2}}}, 0.1);
  first.spared_seconds = 10;
  Confirmation confirmation({first.config, second.config}, std::nullopt);
  Turns turns(confirmation, {first, second}, {true, {knob::kThreads}});
  Measurement started = second;
  started.is_held = true;
  turns.Tell(started);
  const Trial next = turns.Next().value_or(Trial());
  EXPECT_EQ(next.config, first.config);
  EXPECT_EQ(next.process, Process::kNew);
}

TEST(Turns, ALeadThatTheSearchDidNotSeeNeedsAnotherRound) {
  constexpr double kLead = 1.7;
  const Config today{{knob::kAllocator, "default"}};
  const Config rival{{knob::kAllocator, "retain"}};
  for (const double searched : {1.1, kLead}) {
    Confirmation confirmation({today, rival}, std::nullopt);
    Turns turns(confirmation, {Timed(today, 0.1), Timed(rival, 0.1 / searched)}, {true, {}});
    while (confirmation.rounds_done() == 0) {
      const Config config = turns.Next().value_or(Trial()).config;
      Measurement run = Timed(config, config == rival ? 0.1 / kLead : 0.1);
      run.is_held = true;
      turns.Tell(run);
    }
    EXPECT_EQ(confirmation.Compare(1, 0).proven(), searched == kLead);
  }
}

TEST(Turns, AWinnerThatFailsFromItsStartIsNotRecommended) {
  HeldScript script = Quiet(knob::kFused, "on", 1.5);
  script.fails = [](const Trial& trial) {
    return trial.purpose == Purpose::kConfirm && Text(trial.config, knob::kFused) == "on";
  };
  const SimulatedLive tune = SimulateLive(script, 0);
  EXPECT_EQ(tune.best->config, tune.baseline->config);
  EXPECT_FALSE(HasProvenGain(tune));
}

TEST(Turns, AnyScriptEndsWithinItsBudgetAndIsSeldomMisjudged) {
  int misses = 0;
  for (int seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const double gain = 1 + 0.3 * static_cast<double>(random() % 4);
    const bool is_live = random() % 2 == 0;
    HeldScript script{.step_seconds = is_live ? GainFrom(knob::kFused, "on", gain)
                                              : GainFrom(knob::kAllocator, "retain", gain),
                      .start_seconds = 3 + static_cast<double>(random() % 15),
                      .drift = 0.3,
                      .turns_to_live = static_cast<int>(random() % 20)};
    const double budget = 60 + static_cast<double>(random() % 200);
    const SimulatedLive tune = SimulateLive(script, seed, budget);
    EXPECT_LE(tune.seconds, 1.1 * budget) << seed;
    misses += HasProvenGain(tune) && tune.speedup->interval->low > gain;
  }
  EXPECT_LE(misses, 3);
}

TEST(Retiming, ATurnReplacesOnlyTheSteps) {
  const Config config{{knob::kBatchSize, int64_t{10}}};
  Measurement run = Timed(config, 1);
  AddOverhead(run, &Measurement::evaluation_seconds, 1);
  const Measurement turn = Timed(config, 0.5);
  EXPECT_DOUBLE_EQ(WithStepsOf(turn, run).samples_per_second, 10 / 1.5);
  EXPECT_DOUBLE_EQ(AtPaceOf(turn, run).samples_per_second, 10);

  SlowDown(run, 2);
  run.observed.copies_by_ranks = 2;
  EXPECT_DOUBLE_EQ(StepRatio(turn, run), 0.5);
}

TEST(Retiming, TextIsComparedByItsTokens) {
  Measurement run = Timed({{knob::kBatchSize, int64_t{10}}}, 1);
  Measurement turn = Timed(run.config, 2);
  run.tokens_per_second = turn.tokens_per_second = 500;
  EXPECT_DOUBLE_EQ(StepRatio(turn, run), 1);
}

}  // namespace
}  // namespace autotune::testing
