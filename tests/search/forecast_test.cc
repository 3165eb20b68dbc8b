#include <gmock/gmock.h>

#include "search/analysis/forecast.h"
#include "tests/support/simulation.h"

namespace autotune::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

inline Config At(int64_t batch, int64_t replicas, int64_t accumulation = 1) {
  return {
      {knob::kBatchSize, batch}, {knob::kReplicas, replicas}, {knob::kAccumulation, accumulation}};
}

inline Measurement KnownLaw(const Config& config) {
  const double sync = 0.2 * (1 - 1 / Amount(config, knob::kReplicas));
  Measurement result = Timed(config, Amount(config, knob::kAccumulation) *
                                             (0.03 + 0.002 * Amount(config, knob::kBatchSize)) +
                                         sync);
  result.sync_seconds = sync;
  result.update_seconds = 0;
  result.memory_bytes = 1e9 + 3e7 * Amount(config, knob::kBatchSize);
  return result;
}

inline std::vector<Measurement> Grid(const Simulator& machine) {
  std::vector<Measurement> results;
  for (const int64_t batch : {8, 32, 128, 256}) {
    for (const int64_t replicas : {1, 2, 4}) results.push_back(machine(At(batch, replicas)));
  }
  return results;
}

TEST(Forecast, RecoversTheTermsOfAKnownLaw) {
  const Terms terms = Forecaster(Grid(KnownLaw)).Describe();
  EXPECT_NEAR(*terms.fixed_seconds, 0.03, 0.003);
  EXPECT_NEAR(*terms.sample_seconds, 0.002, 0.0001);
  EXPECT_NEAR(*terms.sync_seconds, 0.15, 0.01);
  EXPECT_EQ(terms.knee, 128);
}

TEST(Forecast, PhasesComposeToAccumulationAndMemoryToTwiceTheBatch) {
  const std::vector<Config> configs{At(32, 4, 8), At(512, 1)};
  const std::vector<Prediction> predictions = Forecaster(Grid(KnownLaw)).Predict(configs);
  EXPECT_NEAR(predictions[0].step_seconds.value / KnownLaw(configs[0]).step_seconds, 1, 0.05);
  EXPECT_NEAR(predictions[1].memory_bytes->value / *KnownLaw(configs[1]).memory_bytes, 1, 0.05);
  EXPECT_THAT(predictions[1].extrapolated, ElementsAre(knob::kBatchSize));
}

TEST(Forecast, WhatASlowLinkTakesFromTheBackwardPassIsPaidOnceAStep) {
  const auto slow_link = [](int64_t batch, int64_t nodes, int64_t accumulation) {
    Config config = At(batch, nodes, accumulation);
    config[knob::kNodes] = nodes;
    config[knob::kThreads] = 1;
    const double exchange = nodes > 1 ? 4 : 0;
    Measurement result = Timed(
        config,
        0.01 * Amount(config, knob::kAccumulation) * Amount(config, knob::kBatchSize) + exchange);
    result.sync_seconds = 0.7 * exchange;
    return result;
  };
  const Forecaster forecaster(std::vector{slow_link(32, 1, 1), slow_link(16, 1, 2),
                                          slow_link(32, 2, 1), slow_link(16, 2, 2)});
  const Measurement asked = slow_link(32, 2, 8);
  const double predicted = forecaster.Predict(std::vector{asked.config})[0].step_seconds.value;
  EXPECT_NEAR(predicted / asked.step_seconds, 1, 0.05);
}

TEST(Forecast, IntervalsCoverNoisyMeasurementsAboutAsOftenAsTheySay) {
  std::mt19937 random(11);
  const Simulator untimed = [](const Config& c) { return Timed(c, KnownLaw(c).step_seconds); };
  const Simulator machine = Noisy(untimed, random, 0.08, 0);
  int covered = 0;
  for (int i = 0; i < 100; ++i) {
    for (const Prediction& p :
         Forecaster(Grid(machine)).Predict({At(16, 2), At(64, 3), At(64, 1)})) {
      const double truth = machine(p.config).step_seconds;
      covered += p.step_seconds.interval.low <= truth && truth <= p.step_seconds.interval.high;
    }
  }
  EXPECT_NEAR(covered / 300.0, 0.9, 0.07);
}

TEST(Forecast, OneWildRowDoesNotBendTheFit) {
  std::vector<Measurement> results =
      Grid([](const Config& c) { return Timed(c, KnownLaw(c).step_seconds); });
  results[4] = Timed(results[4].config, 10 * results[4].step_seconds);
  const double guess = Forecaster(results).Predict({At(64, 2)}).front().step_seconds.value;
  EXPECT_NEAR(guess / KnownLaw(At(64, 2)).step_seconds, 1, 0.15);
}

TEST(Forecast, SaysThatSingleReplicasCannotAnswerForSeveral) {
  const Forecaster forecaster({KnownLaw(At(8, 1)), KnownLaw(At(32, 1)), KnownLaw(At(128, 1))});
  const std::vector<Prediction> predictions = forecaster.Predict({At(64, 1), At(64, 8)});
  EXPECT_TRUE(predictions[0].extrapolated.empty());
  EXPECT_TRUE(predictions[0].unanswerable.empty());
  EXPECT_THAT(predictions[1].unanswerable, ElementsAre(HasSubstr("nothing about gradient sync")));
  const auto width = [](const Prediction& p) {
    return std::log(p.step_seconds.interval.high / p.step_seconds.interval.low);
  };
  EXPECT_GT(width(predictions[1]), 2 * width(predictions[0]));
  EXPECT_FALSE(forecaster.Describe().sync_seconds);
}

TEST(Forecast, ManyFailuresPlaceTheEdgeWithoutCondemningWhatRan) {
  std::vector<Measurement> results;
  for (int64_t batch = 8; batch <= 2048; batch *= 2) {
    for (int64_t replicas = 1; replicas <= 16; ++replicas) {
      const bool fails = batch > 128 || (batch + replicas) % 13 == 0;
      results.push_back(fails ? Failed(At(batch, replicas), Status::kFailed)
                              : KnownLaw(At(batch, replicas)));
    }
  }
  const std::vector<Prediction> predictions = Forecaster(results).Predict({At(128, 5), At(256, 5)});
  EXPECT_GT(*predictions[0].chance_ok, 0.7);
  EXPECT_LT(*predictions[1].chance_ok, 0.1);
}

TEST(Forecast, TheUnitOfTimeChangesNothingButTheUnit) {
  const Simulator slow = [](const Config& c) { return Timed(c, 1000 * KnownLaw(c).step_seconds); };
  const Simulator fast = [](const Config& c) { return Timed(c, KnownLaw(c).step_seconds / 1000); };
  const auto guess = [](const Simulator& machine) {
    return Forecaster(Grid(machine)).Predict({At(64, 8)}).front().step_seconds.value;
  };
  EXPECT_NEAR(guess(slow) / guess(fast) / 1e6, 1, 1e-3);
}

TEST(Forecast, LeaveOneOutErrorRisesWithTheNoise) {
  std::mt19937 random(2);
  EXPECT_LT(*Forecaster(Grid(KnownLaw)).LeaveOneOut(), 0.03);
  EXPECT_GT(*Forecaster(Grid(Noisy(KnownLaw, random, 0.3, 0))).LeaveOneOut(), 0.12);
}

}  // namespace autotune::testing
