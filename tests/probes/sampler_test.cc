#include "probes/sampler.h"

#include <gtest/gtest.h>

#include <functional>

namespace autotune::testing {

struct Sampled {
  Measurement result;
  int64_t steps = 0;
};

inline Sampled Sample(const std::function<double(int64_t)>& seconds, const Trial& trial = {}) {
  Sampler sampler(trial);
  int64_t index = 0;
  for (; !sampler.Done(); ++index) {
    sampler.Add({.index = index, .samples = 10, .step_seconds = seconds(index)});
  }
  return {sampler.Summary(), index};
}

TEST(Sampler, SlowFirstStepsAreLeftOut) {
  const auto run = Sample([](int64_t i) { return i == 0 ? 30 : i < 4 ? 0.3 : 0.05; });
  EXPECT_NEAR(run.result.samples_per_second, 200, 1e-6);
}

TEST(Sampler, StallsAfterWarmUpStayInTheMean) {
  const auto run = Sample([](int64_t i) { return i % 10 == 9 ? 0.11 : 0.01; });
  EXPECT_NEAR(run.result.step_seconds, 0.02, 0.001);
}

TEST(Sampler, NoisyStepsAreSampledLongerButNotForEver) {
  const auto steady = Sample([](int64_t) { return 0.1; });
  const auto noisy = Sample([](int64_t i) { return i % 3 == 2 ? 0.2 : 0.05; });
  EXPECT_GT(noisy.steps, steady.steps);
  EXPECT_LT(noisy.steps, 30);
  EXPECT_LT(noisy.result.interval->low, 100);
  EXPECT_GT(noisy.result.interval->high, 100);
}

TEST(Sampler, AClearLoserEndsAfterOneCountedStepAndARivalDoesNot) {
  const auto half_second = [](int64_t) { return 0.5; };
  const auto loser = Sample(half_second, {.purpose = Purpose::kExplore, .rate_to_beat = 40});
  EXPECT_EQ(loser.steps, 2);
  EXPECT_FALSE(loser.result.interval);
  EXPECT_EQ(Sample(half_second, {.purpose = Purpose::kExplore, .rate_to_beat = 22}).steps, 3);
}

TEST(Sampler, OneLongStepServesALookButAConfirmationWaitsOutTheWarmUp) {
  const auto falling = [](int64_t i) { return std::max(2.0, 8.0 - 2 * static_cast<double>(i)); };
  EXPECT_EQ(Sample(falling, {.purpose = Purpose::kExplore}).steps, 2);
  EXPECT_EQ(Sample(falling, {.purpose = Purpose::kConfirm}).result.step_seconds, 2);
  EXPECT_EQ(Sample([](int64_t) { return 2.0; }, {.purpose = Purpose::kConfirm}).steps, 3);
}

TEST(StepJoiner, AStepIsAllRanksSamplesInTheSlowestRanksTime) {
  StepJoiner joiner;
  const protocol::Step waits{
      .samples = 8, .step_seconds = 1.1, .compute_seconds = 0.5, .sync_seconds = 0.6};
  const protocol::Step late{
      .rank = 1, .samples = 8, .step_seconds = 1, .compute_seconds = 0.9, .sync_seconds = 0.1};
  EXPECT_FALSE(joiner.Add(waits, 2));
  const protocol::Step whole = *joiner.Add(late, 2);
  EXPECT_EQ(whole.samples, 16);
  EXPECT_EQ(whole.step_seconds, 1.1);
  EXPECT_EQ(whole.compute_seconds, 0.9);
  EXPECT_NEAR(*whole.sync_seconds, 0.2, 1e-9);
}

}  // namespace autotune::testing
