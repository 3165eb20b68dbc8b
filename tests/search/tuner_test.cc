#include <autotune/search.h>
#include <gtest/gtest.h>

#include <cmath>

namespace autotune::testing {

TEST(PublicTuner, FindsTheBestThatFitsAndConfirmsItsGain) {
  Tuner tuner({.knobs = {{"batch_size", "8,16,32,64,128"}, {"fused", "no,yes"}},
               .baseline = {{"batch_size", "8"}, {"fused", "no"}},
               .budget_seconds = 100});
  while (const auto settings = tuner.Ask()) {
    EXPECT_EQ(tuner.Ask(), settings);
    const double batch = std::stod(settings->at("batch_size"));
    tuner.Tell({.outcome = batch > 32 ? Timing::Outcome::kOutOfMemory : Timing::Outcome::kOk,
                .step_seconds = (settings->at("fused") == "yes" ? 0.5 : 1) * (32 + batch) / 1000,
                .wall_seconds = 1});
  }
  const TunerResult result = tuner.Result();
  EXPECT_EQ(result.best, (KnobTexts{{"batch_size", "32"}, {"fused", "yes"}}));
  EXPECT_TRUE(result.confirmed);
  EXPECT_NEAR(result.gain->low, 5, 1e-6);
}

TEST(PublicTuner, MistakesAreStandardExceptions) {
  EXPECT_THROW(Tuner({}), std::invalid_argument);
  EXPECT_THROW(Tuner({.knobs = {{"batch_size", "0"}}}), std::invalid_argument);
  EXPECT_THROW(Tuner({.knobs = {{"a", "1,2"}}, .baseline = {{"b", "1"}}}), std::invalid_argument);
  Tuner tuner({.knobs = {{"a", "1,2"}}, .budget_seconds = 1});
  EXPECT_THROW(tuner.Tell({.step_seconds = 1, .wall_seconds = 1}), std::logic_error);
  ASSERT_TRUE(tuner.Ask());
  EXPECT_THROW(tuner.Tell({.step_seconds = NAN, .wall_seconds = 1}), std::invalid_argument);
  EXPECT_THROW(tuner.Tell({.step_seconds = 1}), std::invalid_argument);
  EXPECT_FALSE(tuner.Result().best);
}

}  // namespace autotune::testing
