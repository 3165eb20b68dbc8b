#include <gmock/gmock.h>

#include "tests/support/simulation.h"

namespace autotune::testing {

// A baseline at batch 8, and one rival at batch 32.
class Doubt : public ::testing::Test {
 protected:
  SearchOptions Options(double budget) const {
    return {.budget_seconds = budget,
            .baseline = MakeBaseline(request_, {{knob::kBatchSize, int64_t{8}}}, {})};
  }
  static int64_t BatchOf(const Measurement& result) {
    return Count(result.config, knob::kBatchSize);
  }
  // Tells the search of so many runs of the confirmation, and of no more.
  Recommendation InterruptedAfter(int runs) const {
    SearchOptions options = Options(1000);
    options.rounds = 8;
    Search search(space_, options);
    while (const auto trial = search.Ask(0)) {
      if (trial->purpose == Purpose::kConfirm && runs-- == 0) break;
      search.Tell(Timed(trial->config, 0.1));
    }
    return search.Recommend();
  }
  // The rival gains so much on average, and by turns a tenth more and a tenth less.
  Simulated WithUnsteadyGain(double gain, const SearchOptions& options) const {
    int runs = 0;
    return Simulate(space_, options, [&](const Config& config) {
      const double batch = Amount(config, knob::kBatchSize);
      const double speed = batch == 8 ? 1 : gain * (++runs % 2 == 0 ? 1.1 : 1 / 1.1);
      Measurement run = Timed(config, 0.01 * batch / speed);
      run.wall_seconds = 5;
      return run;
    });
  }

  SpaceRequest request_ = RequestOf({{knob::kBatchSize, "8,32"}});
  Space space_ = BuildSpace(request_).space;
};

TEST_F(Doubt, ARivalThatWasNotConfirmedIsOnlyMentioned) {
  const Recommendation result = InterruptedAfter(5);
  EXPECT_FALSE(result.confirmed);
  EXPECT_EQ(BatchOf(*result.best), 8);
  ASSERT_TRUE(result.challenger);
  EXPECT_EQ(BatchOf(result.challenger->result), 32);
  EXPECT_NEAR(result.challenger->speedup.ratio, 4, 1e-9);
}

TEST_F(Doubt, TheRoundsThatWereFinishedBeforeAnInterruptionCount) {
  const Recommendation result = InterruptedAfter(7);
  EXPECT_TRUE(result.confirmed);
  EXPECT_EQ(result.rounds, 3);
  EXPECT_EQ(BatchOf(*result.best), 32);
}

TEST_F(Doubt, ATieIsNotTimedBeyondTheLeastRounds) {
  const Simulator equal = [](const Config& config) {
    return Timed(config, 0.01 * Amount(config, knob::kBatchSize));
  };
  EXPECT_EQ(Simulate(space_, Options(1000), equal).rounds, kLeastRounds);
}

TEST_F(Doubt, TheRoundsEndAsSoonAsTheGainIsKnown) {
  const Simulated clear = WithUnsteadyGain(6, Options(1000));
  EXPECT_EQ(clear.rounds, kLeastRounds);
  EXPECT_EQ(BatchOf(*clear.best), 32);

  const Simulated close = WithUnsteadyGain(1.1, Options(1000));
  EXPECT_THAT(close.rounds, ::testing::AllOf(::testing::Gt(8), ::testing::Lt(25)));
  EXPECT_GT(close.speedup.value_or(Speedup()).interval.value_or(Interval()).low, 1 + kTie);
}

TEST_F(Doubt, AGainThatIsProvenAtOnceStillGetsARoundToShowItsSize) {
  const Simulated result = WithUnsteadyGain(2.5, Options(1000));
  EXPECT_EQ(result.rounds, kLeastRounds + 1);
  EXPECT_GT(result.speedup.value_or(Speedup()).interval.value_or(Interval()).low, 1.6);
}

TEST_F(Doubt, ACloseRivalGetsTheRestOfTheBudgetAndNoMore) {
  EXPECT_EQ(WithUnsteadyGain(1.05, Options(155)).seconds, 150);
}

TEST_F(Doubt, ARivalThatIsNotAheadIsGivenUpAfterEightRounds) {
  const Simulated result = WithUnsteadyGain(1, Options(1000));
  EXPECT_EQ(result.rounds, 8);
  EXPECT_EQ(BatchOf(*result.best), 8);
}

TEST_F(Doubt, TheLastRoundThatTheBudgetHoldsGetsTheRiskThatIsLeft) {
  const Simulated cut = WithUnsteadyGain(1.5, Options(45));
  EXPECT_EQ(cut.rounds, kLeastRounds);
  EXPECT_EQ(BatchOf(*cut.best), 32);
  EXPECT_GT(WithUnsteadyGain(1.5, Options(1000)).rounds, kLeastRounds);
}

TEST_F(Doubt, RoundsThatTheUserHasFixedAreAllMade) {
  SearchOptions options = Options(1000);
  options.rounds = 6;
  EXPECT_EQ(WithUnsteadyGain(6, options).rounds, 6);
}

TEST_F(Doubt, CloseRivalsAreTimedOnlyBesideALeaderThatIsNotClearlyAhead) {
  request_ = RequestOf({{knob::kBatchSize, "8,16,32"}});
  const auto finalists = [&](double gain) {
    const Simulated result =
        Simulate(BuildSpace(request_).space, Options(1000), [&](const Config& config) {
          const double batch = Amount(config, knob::kBatchSize);
          return Timed(config, 0.01 * batch / (batch == 8 ? 1 : gain));
        });
    return result.confirmation_runs.size() / result.rounds;
  };
  EXPECT_EQ(finalists(1.1), 3);
  EXPECT_EQ(finalists(2), 2);
}

TEST_F(Doubt, TheBestThatKeepsTheBatchIsConfirmedOnlyWithinASetBudget) {
  request_ = RequestOf({{knob::kBatchSize, "8,32"}, {knob::kFused, "off,on"}});
  for (const bool is_set : {true, false}) {
    SearchOptions options = Options(1000);
    options.may_extend_budget = !is_set;
    const Simulated result = Simulate(BuildSpace(request_).space, options, [](const Config& of) {
      return Timed(of, Text(of, knob::kFused) == "on" ? 0.1 : 0.15);
    });
    ASSERT_TRUE(result.best_unchanged);
    EXPECT_EQ(Text(result.best_unchanged->config, knob::kFused), "on");
    EXPECT_EQ(result.best_unchanged_confirmed, is_set);
  }
}

TEST_F(Doubt, AColdFirstRunIsProbedAgain) {
  SearchOptions options = Options(1000);
  options.watch_seconds = 1;
  bool is_cold = true;
  const Simulated result = Simulate(space_, options, [&](const Config& config) {
    const double slowness = std::exchange(is_cold, false) ? 3 : 1;
    Measurement run = Timed(config, 0.01 * slowness * Amount(config, knob::kBatchSize));
    run.startup_seconds = 5 * slowness;
    return run;
  });
  ASSERT_EQ(result.probes.size(), 2);
  EXPECT_NEAR(result.probes.front().samples_per_second, 100, 1e-9);
}

TEST_F(Doubt, TheFirstRoundLooksLongAndTheOthersAsLongAsWhatItMetNeeds) {
  SearchOptions options = Options(1000);
  options.watch_seconds = 20;
  options.rounds = 3;
  Search search(space_, options);
  std::map<int64_t, std::vector<double>> looks;
  while (const auto trial = search.Ask(0)) {
    Measurement run = Timed(trial->config, 0.1);
    if (trial->purpose == Purpose::kConfirm) looks[BatchOf(run)].push_back(trial->seconds_to_see);
    if (BatchOf(run) == 32 && trial->seconds_to_see > 10) run.settling_seconds = 12;
    search.Tell(run);
  }
  EXPECT_THAT(looks[8], ::testing::ElementsAre(20, 0, 0));
  EXPECT_THAT(looks[32], ::testing::ElementsAre(20, 12, 12));
}

}  // namespace autotune::testing
