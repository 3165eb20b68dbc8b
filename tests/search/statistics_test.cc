#include <gtest/gtest.h>

#include "tests/support/simulation.h"

namespace autotune::testing {

TEST(Statistics, StudentQuantilesMatchThePrintedTables) {
  EXPECT_NEAR(StudentQuantile(0.95, 1), 12.706, 1e-3);
  EXPECT_NEAR(StudentQuantile(0.95, 2), 4.303, 1e-3);
  EXPECT_NEAR(StudentQuantile(0.90, 10), 1.812, 1e-3);
  EXPECT_NEAR(StudentQuantile(0.99, 1000), 2.581, 1e-3);
}

TEST(Statistics, IntervalOfThreeValuesCoversTheMeanAsOftenAsItSays) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal(5, 2);
  int covered = 0;
  for (int i = 0; i < 4000; ++i) {
    const std::vector values{normal(random), normal(random), normal(random)};
    const Interval interval = MeanInterval(values, 0.95);
    covered += interval.low <= 5 && 5 <= interval.high;
  }
  EXPECT_NEAR(covered / 4000.0, 0.95, 0.015);
}

TEST(Confirmation, TakesTurnsAndPairsAwayADriftOfTheHost) {
  const Config slow{{knob::kThreads, int64_t{1}}};
  const Config fast{{knob::kThreads, int64_t{2}}};
  Confirmation confirmation({slow, fast}, 4);
  std::string order;
  while (const auto config = confirmation.Next()) {
    const double host = order.size() < 4 ? 1 : 1.3;
    order += Text(*config, knob::kThreads);
    confirmation.Tell(Timed(*config, host / Amount(*config, knob::kThreads)));
  }
  EXPECT_EQ(order, "12211221");
  const Speedup speedup = confirmation.Compare(1, 0);
  EXPECT_NEAR(speedup.ratio, 2, 1e-9);
  EXPECT_NEAR(speedup.interval->low, 2, 1e-6);
}

TEST(Confirmation, MoreFinalistsWidenTheInterval) {
  const auto width = [](int64_t contestants) {
    std::vector<Config> configs(contestants);
    for (int64_t i = 0; i < contestants; ++i) configs[i][knob::kThreads] = i;
    Confirmation confirmation(configs, 5);
    while (const auto config = confirmation.Next()) {
      const auto round = static_cast<double>(confirmation.rounds_done());
      confirmation.Tell(Timed(*config, Count(*config, knob::kThreads) == 1 ? 1 + 0.1 * round : 1));
    }
    const Interval interval = *confirmation.Compare(1, 0).interval;
    return std::log(interval.high / interval.low);
  };
  EXPECT_NEAR(width(3) / width(2), 3.495 / 2.776, 1e-3);
}

TEST(Confirmation, IntervalsHoldAsOftenAsTheySayThoughEveryRoundIsLookedAt) {
  constexpr int kSeries = 6000;
  std::mt19937 random(7);
  std::normal_distribution<double> normal(5, 2);
  for (const size_t last : {3, 5, 12, 40}) {
    Looks looks(0.05);
    std::vector<std::vector<double>> held(kSeries);
    for (size_t round = 1; round <= last; ++round) {
      looks.AdvanceTo(round);
      for (std::vector<double>& values : held) values.push_back(normal(random));
      if (round < kLeastRounds) continue;
      std::erase_if(held, [&](const std::vector<double>& values) {
        return std::abs(Mean(values) - 5) > looks.Width(round == last) * StandardError(values);
      });
    }
    EXPECT_NEAR(static_cast<double>(held.size()) / kSeries, 0.95, 0.01) << last;
  }
}

TEST(Confirmation, ASingleLookHasStudentsInterval) {
  Looks looks(0.05);
  looks.AdvanceTo(kLeastRounds);
  EXPECT_NEAR(looks.Width(/*is_last=*/true), 4.303, 1e-3);
}

inline ptrdiff_t PositionOfBest(const std::vector<Measurement>& results) {
  const std::vector<Rated> rated = RatedAsMeasured(results);
  return &BestOf(rated) - rated.data();
}

TEST(Objective, ATieGoesToTheSmallerBatchThenFewerDevicesThenLessMemory) {
  const auto result = [](int64_t batch, int64_t replicas, double rate, double bytes) {
    return Measurement{.config = {{knob::kBatchSize, batch}, {knob::kReplicas, replicas}},
                       .samples_per_second = rate,
                       .memory_bytes = bytes};
  };
  EXPECT_EQ(PositionOfBest({result(64, 1, 101, 1), result(32, 1, 100, 9)}), 1);
  EXPECT_EQ(PositionOfBest({result(64, 1, 103, 1), result(32, 1, 100, 9)}), 0);
  EXPECT_EQ(PositionOfBest({result(16, 2, 101, 1), result(32, 1, 100, 9)}), 1);
  EXPECT_EQ(PositionOfBest({result(32, 1, 101, 9), result(32, 1, 100, 1)}), 1);
  std::vector<Measurement> precisions{result(32, 1, 101, 1), result(32, 1, 100, 9)};
  precisions[0].config[knob::kPrecision] = "bf16";
  precisions[1].config[knob::kPrecision] = "fp32";
  EXPECT_EQ(PositionOfBest(precisions), 1);
}

}  // namespace autotune::testing
