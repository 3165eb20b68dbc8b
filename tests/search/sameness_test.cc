#include "search/analysis/sameness.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

namespace autotune {
namespace {

using ::testing::HasSubstr;

// Three updates, each off a common one by about this share.
Audit UpdatesOffBy(double share, unsigned seed) {
  std::mt19937 common(1);
  std::mt19937 own(seed);
  std::normal_distribution<double> normal;
  std::normal_distribution<double> noise(0, 1);
  Audit audit;
  for (int step = 0; step < 3; ++step) {
    AuditedUpdate& update = audit.updates.emplace_back();
    for (int bin = 0; bin < 251; ++bin) {
      update.gradient.push_back(normal(common) + share * noise(own));
      update.change.push_back(-0.1 * update.gradient.back());
    }
  }
  return audit;
}

Measurement TwoEpochs(int64_t workers) {
  Measurement run{.config = {{knob::kWorkers, workers}}};
  run.observed.epochs_seen = 2;
  run.observed.audit = {.samples = {{0, 0, 7, 70}, {0, 1, 7, 71}}, .draws = {1, 2}, .saved = {5}};
  return run;
}

TEST(Sameness, TheToleranceFollowsHowFarRoundingMovesTodaysRun) {
  const Audit today = UpdatesOffBy(0, 0);
  for (unsigned seed = 2; seed < 50; ++seed) {
    const double rounding = 0.001 * seed;
    const Audit nudged = UpdatesOffBy(rounding, seed);
    EXPECT_EQ(DifferenceInUpdates(today, UpdatesOffBy(2 * rounding, seed + 99), &nudged), "");
    EXPECT_THAT(DifferenceInUpdates(today, UpdatesOffBy(10 * rounding, seed + 99), &nudged),
                HasSubstr("the gradient of step 1 differs"));
  }
  EXPECT_EQ(DifferenceInUpdates(today, UpdatesOffBy(0.001, 2), nullptr), "");
  EXPECT_NE(DifferenceInUpdates(today, UpdatesOffBy(0.02, 2), nullptr), "");
}

TEST(Sameness, AnotherUpdateFromTheSameGradientIsFound) {
  const Audit today = UpdatesOffBy(0, 0);
  Audit rival = today;
  for (double& change : rival.updates[1].change) change *= 2;
  EXPECT_THAT(DifferenceInUpdates(today, rival, &today), HasSubstr("update of step 2"));
}

TEST(Sameness, WhatCannotBeComparedDoesNotPass) {
  const Audit today = UpdatesOffBy(0, 0);
  const Audit unlike = UpdatesOffBy(1, 2);
  EXPECT_THAT(DifferenceInUpdates(today, UpdatesOffBy(1, 3), &unlike), HasSubstr("two runs"));
  EXPECT_THAT(DifferenceInUpdates(today, {}, &today), HasSubstr("no update"));

  Measurement one_epoch = TwoEpochs(2);
  one_epoch.observed.audit.samples.pop_back();
  one_epoch.observed.epochs_seen.reset();
  Measurement todays = one_epoch;
  todays.config[knob::kWorkers] = 0;
  EXPECT_THAT(DifferenceInData(todays, one_epoch), HasSubstr("could not be rehearsed"));
  todays.observed.run_steps = todays.observed.epoch_steps = 100;
  EXPECT_EQ(DifferenceInData(todays, one_epoch), "");
}

TEST(Sameness, SamplesDrawsLengthAndKeysMustEachAgree) {
  Measurement today = TwoEpochs(0);
  today.observed.run_steps = 100;
  const auto difference = [&](const auto& change) {
    Measurement rival = TwoEpochs(2);
    change(rival.observed);
    return DifferenceInData(today, rival);
  };
  EXPECT_EQ(difference([](Observed& seen) { seen.run_steps = 101; }), "");
  EXPECT_THAT(difference([](Observed& seen) { seen.run_steps = 400; }), HasSubstr("400 steps"));
  EXPECT_THAT(difference([](Observed& seen) { seen.audit.samples[1].mark = 70; }),
              HasSubstr("second epoch"));
  EXPECT_THAT(difference([](Observed& seen) { seen.audit.saved = {6}; }), HasSubstr("keys"));
  const auto repeat = [](Observed& seen) { seen.audit.draws = {1, 1}; };
  EXPECT_THAT(difference(repeat), HasSubstr("repeat"));
  repeat(today.observed);  // A fault that the script has already is not the change's.
  EXPECT_EQ(difference(repeat), "");
}

}  // namespace
}  // namespace autotune
