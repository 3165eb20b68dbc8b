#include <gtest/gtest.h>

#include <functional>

#include "probes/steps/protocol.h"
#include "probes/steps/sampler.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"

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

TEST(Sampler, ACommandIsNotJudgedByAFewEquallySlowFirstSteps) {
  Sampler sampler({.purpose = Purpose::kExplore, .rate_to_beat = 150}, /*patiently=*/true);
  for (int64_t i = 0; !sampler.Done(); ++i)
    sampler.Add({.samples = 10, .step_seconds = i < 8 ? 0.5 : 0.05});
  EXPECT_NEAR(sampler.Summary().samples_per_second, 200, 1e-6);
}

TEST(Sampler, ALoadersQueueIsNeitherLivedOffNorCutBetweenItsBursts) {
  // Workers make a batch each 0.1 s on average, in bursts; a step alone takes 0.02 s.
  for (const int64_t workers : {1, 3, 4, 7}) {
    for (const int64_t loaded_ahead : {0, 2, 8, 30}) {
      Sampler sampler({.purpose = Purpose::kExplore}, /*patiently=*/true);
      for (int64_t waiting = loaded_ahead; !sampler.Done();) {
        const bool waits = waiting == 0;
        waiting += waits ? workers - 1 : -1;
        const double wait = waits ? 0.08 * static_cast<double>(workers) : 0;
        sampler.Add({.samples = 10, .step_seconds = 0.02 + wait, .waiting_batches = waiting});
      }
      EXPECT_NEAR(sampler.Summary().samples_per_second, 100, 1e-6)
          << workers << ' ' << loaded_ahead;
    }
  }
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
