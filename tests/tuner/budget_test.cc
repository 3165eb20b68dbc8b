#include "tuner/tuning/budget.h"

#include <gmock/gmock.h>

#include "base/stopwatch.h"
#include "tuner/reporting/live_display.h"

namespace autotune::testing {

// What the user reads while a budget of five and two minutes is asked for more.
inline std::string ShownWhileGrowing(Budget& budget) {
  const Stopwatch clock;
  LiveDisplay display(clock, /*keeps_trace=*/false);
  const auto probe = [](double rate) {
    return Measurement{.samples_per_second = rate, .step_seconds = 1, .wall_seconds = 9};
  };
  ::testing::internal::CaptureStderr();
  budget.AddToSpare(-5, "there is room already", display);
  budget.AddToSpare(61, "the offers need more time", display);
  budget.MakeRoomToConfirm(probe(90), probe(100), 280, display);
  budget.MakeRoomToConfirm(probe(110), probe(100), 100, display);
  budget.MakeRoomToConfirm(probe(110), probe(100), 280, display);
  return ::testing::internal::GetCapturedStderr();
}

TEST(Budget, ADefaultOneSaysWhyItGrowsAndByHowMuch) {
  Budget budget{.search_seconds = 300, .spare_seconds = 120};
  EXPECT_EQ(
      ShownWhileGrowing(budget),
      "    the offers need more time, so the budget grows by 2.00 min to 9.00 min\n"
      "    the latest config may be the fastest, so the budget grows by 60.0 s to 10.0 min\n");
  EXPECT_EQ(budget.Total(), 600);
}

TEST(Budget, TheConfirmationGetsAllOfAFixedOneButALookAtEachOffer) {
  const Budget budget{
      .search_seconds = 100, .spare_seconds = 80, .is_fixed = true, .seconds_for_offers = 20};
  EXPECT_EQ(budget.SecondsBeside(10, /*has_explored=*/false), 10);
  EXPECT_EQ(budget.SecondsBeside(10, /*has_explored=*/true), 60);
  EXPECT_EQ(budget.SecondsBeside(70, /*has_explored=*/true), 70);
  EXPECT_EQ(budget.SecondsBeside(95, /*has_explored=*/true), 80);
}

TEST(Budget, AFixedOneThatPlannedForCompilingTriesItAfterOtherBookkeeping) {
  constexpr double kProbeSeconds = 5;
  // Two audits, the usual minute of compiling, and the probe that follows it.
  const Budget budget{500, 2 * kProbeSeconds + 60 + kProbeSeconds, true};
  EXPECT_EQ(budget.SecondsToCompile(kProbeSeconds, 1), 64);
  EXPECT_EQ(budget.SecondsToCompile(kProbeSeconds, 2 * kProbeSeconds), 0);
}

TEST(Budget, OneThatTheUserHasSetNeverGrows) {
  Budget budget{.search_seconds = 300, .spare_seconds = 120, .is_fixed = true};
  EXPECT_EQ(ShownWhileGrowing(budget), "");
  EXPECT_EQ(budget.Total(), 420);
}

}  // namespace autotune::testing
