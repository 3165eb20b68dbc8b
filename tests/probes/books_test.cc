#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "probes/steps/books.h"
#include "probes/steps/metric.h"
#include "probes/steps/occasions.h"
#include "probes/steps/repeats.h"

namespace autotune::testing {

using protocol::Step;
using Script = std::function<Step(int64_t index)>;

inline Step StepOf(double seconds) { return {.samples = 10, .step_seconds = seconds}; }

inline Measurement Watch(const Script& script, const Observed& seen = {}, double look = 0) {
  Books books({.purpose = Purpose::kConfirm, .seconds_to_see = look}, /*patiently=*/true);
  int64_t index = 0;
  while (!books.HasSeenEnough(seen)) books.Add(script(index++));
  Measurement result = books.Summary(seen);
  result.steps_seen = index;
  return result;
}

// Sixty steps, a rehearsal of the epoch's end, and then the second epoch.
inline Measurement Rehearse(const Step& first, Step change, Step later, const Observed& seen) {
  Books books({.purpose = Purpose::kConfirm}, /*patiently=*/true);
  for (int i = 0; i < 60; ++i) books.Add(first);
  change.epoch = later.epoch = 1;
  change.rehearsed = true;
  books.Add(change);
  while (!books.HasRehearsed(1)) books.Add(later);
  return books.Summary(seen);
}

TEST(Books, StallsCountAtTheirRateWhereverTheLookEnds) {
  const Script stalling = [](int64_t i) { return StepOf(i % 30 == 29 ? 3.06 : 0.06); };
  for (const double look : {2.0, 5.0, 11.0, 20.0}) {
    const Measurement result = Watch(stalling, {}, look);
    EXPECT_NEAR(result.samples_per_second, 10 / 0.16, 1e-6) << look;
    const Measurement again = Watch(stalling, {}, result.settling_seconds.value_or(0));
    EXPECT_NEAR(again.samples_per_second, 10 / 0.16, 1e-6) << look;
  }
}

TEST(Books, StallsKeepTheirRateThroughARehearsalUnlessTheyAreSeenToEnd) {
  const auto rate = [](int64_t every, int64_t steps, bool go_on) {
    Books books({.purpose = Purpose::kConfirm}, /*patiently=*/true);
    for (int64_t i = 0; !books.HasRehearsed(1); ++i) {
      Step step = StepOf(i % every == every - 1 && (go_on || i < steps) ? 3.06 : 0.06);
      step.epoch = i >= steps;
      step.rehearsed = i == steps;
      books.Add(step);
    }
    return books.Summary({}).samples_per_second;
  };
  for (const int64_t every : {30, 60, 150}) {
    const double truth = 10 / (0.06 + 3.0 / static_cast<double>(every));
    for (int64_t steps = 4 * every; steps < 5 * every; steps += 7) {
      EXPECT_NEAR(rate(every, steps, true), truth, 1e-6) << every << ", " << steps;
    }
  }
  EXPECT_NEAR(rate(60, 240, false), 10 / 0.06, 1e-6);
}

TEST(Books, AConfigThatIsStillGettingFasterIsNotJudged) {
  const Measurement result = Watch([](int64_t i) { return StepOf(i < 20 ? 0.1 : 0.05); }, {}, 2.5);
  EXPECT_NEAR(result.samples_per_second, 200, 1e-6);
  EXPECT_NEAR(result.once_seconds.value_or(0), 19 * 0.05, 1e-6);
}

TEST(Books, FirstStepsThatAreTooFastToLastAreLeftOut) {
  const Measurement result = Watch([](int64_t i) { return StepOf(i < 30 ? 0.05 : 0.1); }, {}, 3);
  EXPECT_NEAR(result.samples_per_second, 100, 1e-6);
}

TEST(Books, CompilingCountsOnlyIfItDoesNotEnd) {
  const auto compiling = [](int64_t every, int64_t until) {
    return Watch([=](int64_t i) {
      Step step = StepOf(0.02);
      if (i % every == 0 && i < until) step.step_seconds += step.compile_seconds.emplace(1);
      return step;
    });
  };
  EXPECT_NEAR(compiling(20, 1'000'000).samples_per_second, 10 / 0.07, 1);
  EXPECT_NEAR(compiling(1, 1'000'000).samples_per_second, 10 / 1.02, 0.1);
  for (const auto& [every, until] : {std::pair(1, 3), {20, 100}}) {
    const Measurement result = compiling(every, until);
    EXPECT_NEAR(result.samples_per_second, 500, 1e-6) << every;
    EXPECT_GT(result.once_seconds, 1.9);
  }
}

TEST(Books, ASaveThatDoesNotComeAgainIsShownApart) {
  const Measurement result = Watch([](int64_t i) {
    Step step = StepOf(0.05);
    if (i == 9) step.pauses = {{"checkpoint", 2}};
    return step;
  });
  EXPECT_NEAR(result.samples_per_second, 200, 1e-6);
  EXPECT_NEAR(result.once_seconds.value_or(0), 2, 1e-6);
}

TEST(Books, TheChangeOfEpochCountsOnceForEachRealEpoch) {
  const Measurement result =
      Rehearse(StepOf(0.04), StepOf(4.04), StepOf(0.04), {.epoch_steps = 150});
  EXPECT_NEAR(result.samples_per_second, 1500 / 10.0, 1e-6);
  EXPECT_NEAR(result.step_seconds, 0.04, 1e-9);
}

TEST(Books, ACacheCountsForTheEpochsThatHaveIt) {
  Step cold = StepOf(0.1);
  Step warm = StepOf(0.02);
  cold.input_seconds = 0.08;
  warm.input_seconds = 0;
  EXPECT_NEAR(Rehearse(cold, warm, warm, {.epoch_steps = 100}).step_seconds, 0.02, 1e-9);
  EXPECT_NEAR(Rehearse(cold, warm, warm, {.epoch_steps = 100, .run_steps = 400}).step_seconds,
              (0.1 + 3 * 0.02) / 4, 1e-9);
}

TEST(Books, ALaterEpochGetsMoreThanAFewStepsOnlyIfItDiffersOrIsQuoted) {
  const auto later_steps = [](double seconds, Purpose purpose) {
    Books books({.purpose = purpose}, /*patiently=*/true);
    for (int i = 0; i < 20; ++i) books.Add(StepOf(0.2));
    int steps = 0;
    for (; !books.HasRehearsed(1); ++steps) {
      Step step = StepOf(seconds);
      step.epoch = 1;
      step.rehearsed = steps == 0;
      books.Add(step);
    }
    return steps - 1;
  };
  EXPECT_EQ(later_steps(0.2, Purpose::kExplore), 4);
  EXPECT_EQ(later_steps(0.1, Purpose::kExplore), 12);
  EXPECT_GE(later_steps(0.2, Purpose::kMeasure), 12);
}

TEST(Books, ABriefLookEndsEarlyButNotBeforeAWarmUpThatIsKnown) {
  const auto watch = [](const Script& script, double look) {
    Books books({.purpose = Purpose::kConfirm, .seconds_to_see = look, .is_brief = true},
                /*patiently=*/true);
    for (int64_t i = 0; !books.HasSeenEnough({}); ++i) books.Add(script(i));
    return books.Summary({});
  };
  EXPECT_LT(watch([](int64_t) { return StepOf(0.2); }, 0).seen_seconds, 1);
  const Script warming = [](int64_t i) { return StepOf(i < 7 ? 0.2 : 0.1); };
  const double known = Watch(warming, {}, 5).settling_seconds.value_or(0);
  EXPECT_NEAR(watch(warming, known).step_seconds, 0.1, 1e-9);
}

TEST(Books, TheForecastOfARandomRunIsTheSumOfItsSteps) {
  std::mt19937 random(1);
  const auto between = [&](int64_t least, int64_t most) {
    return std::uniform_int_distribution<int64_t>(least, most)(random);
  };
  for (int run = 0; run < 200; ++run) {
    const double seconds = 0.001 * static_cast<double>(between(5, 200));
    const int64_t epoch_steps = between(3, 40);
    const auto restart = 0.1 * static_cast<double>(between(0, 5));
    const auto evaluation = 0.1 * static_cast<double>(between(0, 5));
    const Script script = [&](int64_t i) {
      Step step = StepOf(seconds);
      step.epoch = i / epoch_steps;
      if (i > 0 && i % epoch_steps == 0) {
        step.step_seconds += restart;
        step.pauses = {{"evaluation", evaluation}};
      }
      return step;
    };
    const Observed seen{.epoch_steps = epoch_steps, .run_steps = 100 * epoch_steps};
    double total = 0;
    for (int64_t i = 1; i <= 100 * epoch_steps; ++i) total += SecondsWithPauses(script(i));
    const Measurement result = Watch(script, seen, 20);
    EXPECT_NEAR(1000.0 * static_cast<double>(epoch_steps) / result.samples_per_second, total,
                1e-6 * total)
        << run;
  }
}

TEST(StepJoiner, RanksThatWaitForOnesEvaluationDoNotCountItAgain) {
  StepJoiner joiner;
  Step evaluating = StepOf(0.1);
  evaluating.pauses = {{"evaluation", 5}};
  joiner.Add(evaluating, 2);
  const Step whole = joiner.Add(StepOf(5.1), 2).value_or(Step());
  EXPECT_NEAR(whole.step_seconds, 0.1, 1e-9);
  EXPECT_NEAR(SecondsWithPauses(whole), 5.1, 1e-9);
}

TEST(Repeats, OnlySourcesThatShareMoreThanChanceExplainsRepeatEachOther) {
  std::mt19937 random(2);
  for (int run = 0; run < 200; ++run) {
    // Few kinds of sample make many equal ones.
    const int64_t kinds = std::array{1, 10, 300, 1'000'000}.at(run % 4);
    std::vector<int64_t> data(400);
    for (int64_t& mark : data) mark = static_cast<int64_t>(random()) % kinds;
    const auto copies = [](const std::vector<int64_t>& one, const std::vector<int64_t>& other) {
      Repeats repeats;
      repeats.Add(0, {0, one});
      repeats.Add(1, {0, other});
      return repeats.CopiesByRanks();
    };
    EXPECT_EQ(copies({data.begin(), data.begin() + 200}, {data.begin() + 200, data.end()}), 1);
    if (kinds < 300) continue;
    EXPECT_EQ(copies(data, data), 2);
    std::vector<int64_t> shuffled = data;
    std::ranges::shuffle(shuffled, random);
    EXPECT_TRUE(kinds == 300 || copies(data, shuffled) == 2);
  }
}

TEST(Metric, TheUnitIsTheOneThatTheLineHas) {
  const auto seconds = [](const Metric& metric, const std::string& line) {
    return metric.Read(line, 8).value_or(Metric::Reading()).step_seconds;
  };
  const Metric keras("([0-9]+)ms/step", "ms/step");
  EXPECT_DOUBLE_EQ(seconds(keras, "5/9 - 0s 800us/step"), 800e-6);
  EXPECT_DOUBLE_EQ(seconds(keras, "5/9 - 0s 2s/step"), 2);
  EXPECT_DOUBLE_EQ(seconds(Metric(" ([0-9.]+)it/s", "it/s"), "[00:10<01:00, 2.50s/it]"), 2.5);
}

TEST(Metric, ARoundedFigureIsRefinedByTheClockOnlyIfTheCountIsOfSteps) {
  const auto last_of = [](const std::function<std::string(int)>& line) {
    const Metric metric("([0-9]+)ms/step", "ms/step");
    MetricRefiner refiner;
    Metric::Reading last;
    for (int i = 1; i <= 12; ++i)
      last = refiner.Refine(metric.Read(line(i), 8).value_or(last), 100 * i * 1.48e-3);
    return last;
  };
  const Metric::Reading counted =
      last_of([](int i) { return std::to_string((i - 1) % 5 * 100 + 100) + "/500 - 1ms/step"; });
  EXPECT_NEAR(counted.step_seconds, 1.48e-3, 1e-9);
  EXPECT_EQ(counted.rounding, 0);
  const Metric::Reading not_counted =
      last_of([](int i) { return std::to_string(i) + "/90 1ms/step"; });
  EXPECT_DOUBLE_EQ(not_counted.step_seconds, 1e-3);
  EXPECT_EQ(not_counted.rounding, 0.5);
}

}  // namespace autotune::testing
