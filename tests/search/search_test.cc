#include <gmock/gmock.h>

#include <set>

#include "tests/support/simulation.h"

namespace autotune::testing {

inline size_t Failures(const Recommendation& result) {
  return std::ranges::count(result.probes, false, &Measurement::ok);
}

// A cluster with coefficients drawn at random, and a law unlike the surrogate's own.
inline Simulator RandomCluster(std::mt19937& random) {
  const auto draw = [&](double low, double high) {
    return low * std::pow(high / low, std::uniform_real_distribution<double>()(random));
  };
  return [fixed = draw(0.003, 0.1), sample = draw(3e-4, 1e-2), sync = draw(0.003, 0.3),
          growth = draw(0.3, 1.2)](const Config& config) {
    const double compute = std::max(fixed, sample * Amount(config, knob::kBatchSize)) + fixed / 2;
    return Timed(config, compute + sync * std::pow(Amount(config, knob::kReplicas) - 1, growth));
  };
}

TEST(Search, FindsNearlyTheBestOfRandomClustersInEightProbes) {
  const Space space = BuildSpace(RequestOf({{knob::kBatchSize, "4,8,16,32,64,128,256"},
                                            {knob::kReplicas, "1,2,4,8,16,32"}},
                                           {.max_global_batch = 512}))
                          .space;
  std::mt19937 random(3);
  std::vector<double> shares;
  for (int i = 0; i < 20; ++i) {
    const Simulator machine = RandomCluster(random);
    double best = 0;
    for (size_t index = 0; index < space.size(); ++index) {
      best = std::max(best, machine(space.At(index)).samples_per_second);
    }
    const auto result = Simulate(space, {.max_probes = 8, .has_exact_figures = true}, machine);
    EXPECT_LE(result.probes.size(), 8);
    shares.push_back(result.best->samples_per_second / best);
  }
  EXPECT_GT(Mean(shares), 0.97);
}

TEST(Search, LearnsKnobsThatItHasNoFormulaFor) {
  const Space space = BuildSpace(RequestOf({{"tile", "1,2,4,8,16,32,64,128"},
                                            {"kernel", "a,b,c"},
                                            {"shift", "-2,-1,0,1,2"}}))
                          .space;
  const Simulator machine = [](const Config& config) {
    const double off = std::pow(std::log2(Amount(config, std::string("tile"))) - 4, 2) / 10 +
                       std::pow(Amount(config, std::string("shift")) - 1, 2) / 20;
    return Timed(config, std::exp(off) * (Text(config, std::string("kernel")) == "b" ? 1 : 1.4));
  };
  const auto result = Simulate(space, {.max_probes = 20, .has_exact_figures = true}, machine);
  EXPECT_GT(result.best->samples_per_second, 0.94);
}

TEST(Search, TheWinnerOfOtherHardwareGetsTheFirstProbeAndNoMoreTrust) {
  const Space space = BuildSpace(RequestOf({{"tile", "1,2,4,8,16,32,64,128"},
                                            {"kernel", "a,b,c"},
                                            {knob::kReplicas, "1,2,4"}}))
                          .space;
  const std::string tile = "tile";
  const std::string kernel = "kernel";
  const Simulator machine = [&](const Config& config) {
    return Timed(config, (1 + std::abs(std::log2(Amount(config, tile)) - 4)) *
                             (Text(config, kernel) == "b" ? 1 : 2));
  };
  const auto best_after = [&](size_t probes, const Config& elsewhere) {
    const SearchOptions options{
        .max_probes = probes, .has_exact_figures = true, .best_elsewhere = elsewhere};
    return Simulate(space, options, machine).best.value_or(Measurement()).config;
  };
  const Config best{{tile, 16}, {kernel, "b"}, {knob::kReplicas, 4}};
  const Config on_one_gpu = With(best, {{knob::kReplicas, 1}, {knob::kLayout, "channels_last"}});
  EXPECT_EQ(Difference(best, best_after(1, on_one_gpu)), Config());
  EXPECT_EQ(Count(best_after(1, With(best, {{kernel, "gone"}})), tile), 16);
  EXPECT_EQ(Difference(best, best_after(25, {{tile, 1}, {kernel, "c"}})), Config());
}

// Each epoch waits for its workers to start, unless they persist, and then for its first batch.
inline Simulator ShortEpochs(double samples, double load, double train, double restart) {
  return [=](const Config& config) {
    const double batch = Amount(config, knob::kBatchSize);
    const double workers = Amount(config, knob::kWorkers);
    const double start = Text(config, knob::kPersistentWorkers) == "off" ? restart : 0;
    const double change = workers == 0 ? 0 : (batch * load + start) * batch / samples;
    // With one batch in an epoch, every step has the change, and it looks like any other wait.
    const double apart = batch < samples ? change : 0;
    const double behind = workers == 0 ? load : std::max(0.0, load / workers - train);
    const double wait = batch * behind + change - apart;
    Measurement result = Timed(config, batch * train + wait);
    result.input_seconds = wait;
    result.wall_seconds = 5 + 12 * result.step_seconds;
    AddOverhead(result, &Measurement::epoch_change_seconds, apart);
    return result;
  };
}

TEST(Search, FindsTheSmallBatchThatPaysOnlyOnceTheWorkersPersist) {
  const SpaceRequest request = RequestOf({{knob::kBatchSize, "8,128"},
                                          {knob::kWorkers, "0,1,2,4"},
                                          {knob::kPersistentWorkers, "off,on"},
                                          {knob::kPrefetch, "2,8"},
                                          {knob::kThreads, "1,2"},
                                          {knob::kAllocator, "default,retain"}});
  const Space space = BuildSpace(request).space;
  const Config today{{knob::kBatchSize, 128}, {knob::kWorkers, 1}, {knob::kThreads, 2}};
  std::mt19937 random(5);
  std::uniform_real_distribution<double> around(0.5, 2);
  for (int i = 0; i < 30; ++i) {
    const Simulator machine =
        ShortEpochs(128, 0.003 * around(random), 0.004 * around(random), 0.45 * around(random));
    const auto result = Simulate(
        space, {.budget_seconds = 600, .baseline = MakeBaseline(request, today, {})}, machine);
    EXPECT_EQ(Count(result.best->config, knob::kBatchSize), 8) << i;
    EXPECT_EQ(Text(result.best->config, knob::kPersistentWorkers), "on") << i;
  }
}

inline ptrdiff_t ProvenGains(int tunes, double true_gain, bool may_extend_budget) {
  return std::ranges::count_if(TunesWithGain(tunes, true_gain, 330, may_extend_budget),
                               HasProvenGain);
}

TEST(Search, CloseRivalsDoNotTakeTheRoundsThatWouldProveTheGain) {
  EXPECT_GE(ProvenGains(40, 1.25, false), 35);
}

TEST(Search, AnExtendedBudgetSettlesMoreSmallGainsAndSeldomClaimsAFalseOne) {
  EXPECT_GE(ProvenGains(100, 1.12, true), ProvenGains(100, 1.12, false) + 15);
  EXPECT_LE(ProvenGains(200, 1, true), 10);
}

TEST(Search, ALongStartUpDoesNotShrinkTheAssumedBaseline) {
  const SpaceRequest request = RequestOf({{knob::kBatchSize, "1..256"}});
  const Simulator gpu = [](const Config& config) {
    Measurement result = Timed(config, 0.008 + 0.002 * Amount(config, knob::kBatchSize));
    result.wall_seconds = 10 + 3 * result.step_seconds;
    return result;
  };
  const auto result = Simulate(
      BuildSpace(request).space,
      {.budget_seconds = 90, .baseline = MakeBaseline(request, {}, {.batch_size = 64})}, gpu);
  EXPECT_EQ(Count(result.baseline->config, knob::kBatchSize), 64);
}

TEST(Search, Fp16WinsOverBf16OnlyIfItIsShownToBeFaster) {
  const SpaceRequest request = RequestOf({{knob::kPrecision, "fp32,bf16,fp16"}});
  const auto wins_of_fp16 = [&](double its_step_seconds) {
    const Simulator gpu = [&](const Config& config) {
      const std::map<std::string, double> seconds{
          {"fp32", 0.3}, {"bf16", 0.1}, {"fp16", its_step_seconds}};
      return Timed(config, seconds.at(Text(config, knob::kPrecision)));
    };
    int wins = 0;
    for (int seed = 0; seed < 40; ++seed) {
      std::mt19937 random(seed);
      const auto result =
          Simulate(BuildSpace(request).space,
                   {.budget_seconds = 60, .baseline = MakeBaseline(request, {}, {})},
                   Noisy(gpu, random, 0.04, 0.02));
      wins += Text(result.best->config, knob::kPrecision) == "fp16";
    }
    return wins;
  };
  EXPECT_LE(wins_of_fp16(0.1), 4);
  EXPECT_GE(wins_of_fp16(0.075), 38);
}

TEST(Search, AvoidsAValueThatAlwaysCrashes) {
  const Space space =
      BuildSpace(RequestOf({{knob::kBatchSize, "1..256"}, {"kernel", "a,b,c"}, {"tile", "1,2,4"}}))
          .space;
  const Simulator machine = [](const Config& config) {
    if (Text(config, std::string("kernel")) == "b") return Failed(config, Status::kFailed);
    return Timed(config, 0.1 + 0.01 * Amount(config, knob::kBatchSize) /
                                   Amount(config, std::string("tile")));
  };
  const auto result = Simulate(space, {.max_probes = 16, .has_exact_figures = true}, machine);
  EXPECT_LE(Failures(result), 4);
  EXPECT_GT(result.best->samples_per_second, 300);
}

TEST(Search, ProbesCloseToTheMemoryEdgeWithoutFallingOff) {
  const SpaceRequest request = RequestOf({{knob::kBatchSize, "1..4096"}});
  const Simulator machine = [](const Config& config) {
    const double bytes = 2e9 + 6e7 * Amount(config, knob::kBatchSize);  // 16e9 holds 233.
    if (bytes > 16e9) return Failed(config, Status::kOutOfMemory);
    Measurement result = Timed(config, 0.5 + 0.001 * Amount(config, knob::kBatchSize));
    result.memory_bytes = bytes;
    return result;
  };
  const auto result = Simulate(
      BuildSpace(request).space,
      {.objective = {0.9 * 16e9}, .baseline = MakeBaseline(request, {}, {.batch_size = 16})},
      machine);
  EXPECT_EQ(Count(result.best->config, knob::kBatchSize), 192);
  EXPECT_LE(Failures(result), 1);
}

TEST(Search, TheWinnerReallyRanWhereMemoryTurnsSteep) {
  const Simulator machine = [](const Config& config) {
    Measurement result = Timed(config, 1);
    result.memory_bytes = 1e9 + 1e9 * std::max(0.0, Amount(config, knob::kBatchSize) - 16);
    return result.memory_bytes > 8e9 ? Failed(config, Status::kOutOfMemory) : result;
  };
  const auto result = Simulate(BuildSpace(RequestOf({{knob::kBatchSize, "1..512"}})).space,
                               {.objective = {7.2e9}}, machine);
  EXPECT_TRUE(result.confirmed);
  EXPECT_THAT(Count(result.best->config, knob::kBatchSize), ::testing::AnyOf(16, 20));
}

TEST(Search, StopsAtThePlateauAndTakesTheKnee) {
  const SpaceRequest request = RequestOf({{knob::kBatchSize, "1..65536"}});
  const Simulator machine = [](const Config& config) {
    return Timed(config, 1e-4 * std::max(64.0, Amount(config, knob::kBatchSize)));
  };
  const auto result = Simulate(
      BuildSpace(request).space,
      {.budget_seconds = 3000, .baseline = MakeBaseline(request, {}, {.batch_size = 32})}, machine);
  EXPECT_EQ(result.stopped, Stopped::kConverged);
  EXPECT_LE(Count(result.best->config, knob::kBatchSize), 256);
  EXPECT_NEAR(result.speedup->ratio, 2, 0.01);
}

TEST(Search, KeepsToAnyBudgetAndStillConfirms) {
  SpaceRequest request =
      RequestOf({{knob::kBatchSize, "1..2048"}, {knob::kThreads, "1,2"}, {knob::kReplicas, "1,2"}});
  request.machine.cpus = 2;
  std::mt19937 random(5);
  for (const double sample_seconds : {0.001, 0.03, 0.3, 1.3}) {
    const Simulator machine = [&](const Config& config) {
      return Timed(config, sample_seconds * (0.5 + Amount(config, knob::kBatchSize)) /
                               Amount(config, knob::kThreads));
    };
    const auto result =
        Simulate(BuildSpace(request).space,
                 {.budget_seconds = 300, .baseline = MakeBaseline(request, {}, {64, 2, 2})},
                 Noisy(machine, random, 0.08, 0.05));
    EXPECT_TRUE(result.confirmed) << sample_seconds;
    EXPECT_LE(result.seconds, 330) << sample_seconds;
    EXPECT_GE(result.probes.size(), 4) << sample_seconds;
  }
}

// A start takes a few seconds, which a probe that follows another is spared. A run of the
// confirmation takes three steps where it is given the time, and a probe two.
inline Simulated SimulateSlowingHost(Search& search, const Simulator& machine, double start,
                                     double slowdown) {
  double seconds = 0;
  while (const auto trial = search.Ask(seconds)) {
    Measurement result = machine(trial->config);
    const bool confirms = trial->purpose == Purpose::kConfirm;
    const double pace = confirms ? slowdown : 1;
    double wall = pace * (start + 2 * result.step_seconds);
    if (confirms && wall + pace * result.step_seconds <= trial->seconds_wanted) {
      wall += pace * result.step_seconds;
    }
    if (!confirms && seconds > 0) wall -= result.spared_seconds.emplace(start);
    if (wall > trial->seconds_allowed) result = Failed(trial->config, Status::kTimeout);
    seconds += result.wall_seconds.emplace(std::min(wall, trial->seconds_allowed));
    search.Tell(result);
  }
  return {search.Recommend(), seconds};
}

TEST(Search, ConfirmsSlowStepsOnAHostThatSlowsDownOnceTheSearchIsOver) {
  SpaceRequest request = RequestOf({{knob::kBatchSize, "1..256"},
                                    {knob::kThreads, "1,2"},
                                    {knob::kReplicas, "1,2"},
                                    {knob::kAllocator, "default,retain"}});
  request.machine.cpus = 2;
  const Space space = BuildSpace(request).space;
  std::mt19937 random(9);
  for (int i = 0; i < 16; ++i) {
    const double fixed = std::uniform_real_distribution(0.5, 6.0)(random);
    const double sample = std::uniform_real_distribution(0.2, 2.0)(random);
    const Simulator machine = [&](const Config& config) {
      return Timed(config,
                   fixed / (Text(config, knob::kAllocator) == "retain" ? 2 : 1) +
                       sample * Amount(config, knob::kBatchSize) / Amount(config, knob::kThreads));
    };
    Search search(space,
                  {.budget_seconds = 300, .baseline = MakeBaseline(request, {}, {64, 2, 2})});
    const Simulated result =
        SimulateSlowingHost(search, Noisy(machine, random, 0.08, 0.05), 4, 1.3);
    EXPECT_TRUE(result.confirmed) << fixed << ' ' << sample;
    EXPECT_LE(result.seconds, 330) << fixed << ' ' << sample;
  }
}

TEST(Search, ConfirmsAGainWhereTheBudgetHoldsOnlyNineRunsOfTheBaseline) {
  SpaceRequest request = RequestOf({{knob::kBatchSize, "1..2048"},
                                    {knob::kThreads, "1,2"},
                                    {knob::kReplicas, "1,2"},
                                    {knob::kLayout, "contiguous,channels_last"},
                                    {knob::kAllocator, "default,retain"}});
  request.machine.cpus = 2;
  const Space space = BuildSpace(request).space;
  std::mt19937 random(4);
  for (int i = 0; i < 10; ++i) {
    const double sample = std::uniform_real_distribution(1.0, 4.0)(random);
    const Simulator machine = [&](const Config& config) {
      return Timed(config,
                   (Text(config, knob::kAllocator) == "retain" ? 3 : 10 - sample) +
                       sample * Amount(config, knob::kBatchSize) / Amount(config, knob::kThreads));
    };
    Search search(space,
                  {.budget_seconds = 300, .baseline = MakeBaseline(request, {}, {64, 2, 2})});
    const Simulated result = SimulateSlowingHost(search, Noisy(machine, random, 0.08, 0.05), 13, 1);
    EXPECT_TRUE(result.confirmed && result.speedup) << sample;
    EXPECT_LE(result.seconds, 330) << sample;
  }
}

TEST(Search, ASlowBaselineLeavesRoomToFindAndConfirmAFasterConfig) {
  const SpaceRequest request = RequestOf({{knob::kBatchSize, "1..64"},
                                          {knob::kAccumulation, "1..64"},
                                          {knob::kAllocator, "default,retain"}},
                                         {.global_batch = 64});
  const Simulator machine = [](const Config& config) {
    return Timed(config, Text(config, knob::kAllocator) == "retain" ? 1.2 : 3.8);
  };
  const auto result = Simulate(
      BuildSpace(request).space,
      {.budget_seconds = 120, .baseline = MakeBaseline(request, {{knob::kBatchSize, 64}}, {})},
      machine);
  EXPECT_TRUE(result.confirmed);
  EXPECT_NEAR(result.speedup.value_or(Speedup()).ratio, 3.8 / 1.2, 1e-6);
}

TEST(Search, KeepsAGivenBaselineThatNothingBeats) {
  const SpaceRequest request =
      RequestOf({{knob::kReplicas, "1,2"}, {knob::kPrecision, "fp32,bf16"}});
  const Simulator machine = [](const Config& config) {
    return Timed(config, std::pow(Amount(config, knob::kReplicas), 2) *
                             (Text(config, knob::kPrecision) == "bf16" ? 9 : 1));
  };
  const Config today{{knob::kReplicas, 1}, {knob::kPrecision, "fp32"}};
  const auto result =
      Simulate(BuildSpace(request).space, {.baseline = MakeBaseline(request, today, {})}, machine);
  EXPECT_EQ(result.best->config, today);
  EXPECT_TRUE(result.confirmed);
  EXPECT_FALSE(result.speedup);
}

TEST(Search, AFinalistThatFailsWhenRunAgainIsNotRecommended) {
  const SpaceRequest request = RequestOf({{knob::kThreads, "1,2"}});
  int runs = 0;
  const Simulator machine = [&](const Config& config) {
    if (Count(config, knob::kThreads) == 2 && ++runs > 2) return Failed(config, Status::kNonFinite);
    return Timed(config, 1 / Amount(config, knob::kThreads));
  };
  const auto result =
      Simulate(BuildSpace(request).space, {.baseline = MakeBaseline(request, {}, {})}, machine);
  EXPECT_EQ(runs, 3);
  EXPECT_EQ(Count(result.best->config, knob::kThreads), 1);
}

TEST(Search, ARunThatTheBudgetCutsShortCostsOneRoundAndNotTheFinalist) {
  const SpaceRequest request = RequestOf({{knob::kThreads, "1,2"}});
  Search search(BuildSpace(request).space,
                {.budget_seconds = 100, .baseline = MakeBaseline(request, {}, {}), .rounds = 8});
  int runs = 0;
  while (const auto trial = search.Ask(runs < 9 ? runs : 100)) {
    Measurement result = Timed(trial->config, 1 / Amount(trial->config, knob::kThreads));
    if (++runs == 10) {
      result = Failed(trial->config, Status::kTimeout);
      result.wall_seconds = trial->seconds_allowed;
    }
    search.Tell(result);
  }
  EXPECT_EQ(runs, 10);
  EXPECT_EQ(search.Recommend().rounds, 3);
  EXPECT_NEAR(search.Recommend().speedup->ratio, 2, 1e-9);
}

TEST(Search, EqualConfigsSeldomYieldAGainEvenWhenTheHostSlowsDown) {
  EXPECT_LE(FalseGains(60, 0.08, 0.05, 0.3), 6);
}

TEST(Search, ALargeSpaceIsClimbedNotSwept) {
  const Space space = BuildSpace(RequestOf({{"a", "1,2,4,8,16,32"},
                                            {"b", "1,2,4,8,16,32"},
                                            {"c", "1,2,4,8,16,32"},
                                            {"d", "1,2,4,8,16,32"},
                                            {"e", "1,2,4,8,16,32"}}))
                          .space;
  const Simulator machine = [](const Config& c) {
    return Timed(c, std::pow(Amount(c, std::string("a")) * Amount(c, std::string("b")) /
                                 Amount(c, std::string("c")) / Amount(c, std::string("d")),
                             0.1));
  };
  const auto result = Simulate(space, {.max_probes = 20, .has_exact_figures = true}, machine);
  EXPECT_GT(result.best->samples_per_second, 1.86);  // The best of 7776 has 2.
}

TEST(Search, ReportsOnlyFiguresThatWereMeasured) {
  const SpaceRequest request = RequestOf({{knob::kBatchSize, "1..256"}, {knob::kThreads, "1,2"}});
  std::mt19937 random(2);
  const Simulator noisy = Noisy(
      [](const Config& config) {
        return Timed(
            config, 0.1 + 0.01 * Amount(config, knob::kBatchSize) / Amount(config, knob::kThreads));
      },
      random, 0.2, 0.1);
  Search search(BuildSpace(request).space,
                {.baseline = MakeBaseline(request, {}, {.batch_size = 8})});
  std::map<Config, double> measured;
  for (auto trial = search.Ask(0); trial && trial->purpose == Purpose::kExplore;
       trial = search.Ask(0)) {
    const Measurement result = noisy(trial->config);
    measured[result.config] = result.samples_per_second;
    search.Tell(result);
    const Recommendation so_far = search.Recommend();
    for (const auto& shown : {so_far.best, so_far.baseline, so_far.best_unchanged}) {
      EXPECT_TRUE(!shown || shown->samples_per_second == measured.at(shown->config));
    }
  }
  EXPECT_GT(measured.size(), 3);
}

TEST(Search, ExactFiguresGetTheSameWinnerAsALiveTuneWithoutNoise) {
  const SpaceRequest request = RequestOf({{knob::kBatchSize, "16,32"}, {knob::kThreads, "1,2"}});
  const Config today{{knob::kBatchSize, 16}, {knob::kThreads, 1}};
  // A larger batch gains 1%, which is a tie. So does the second thread, or else it gains 50%.
  for (const double gain : {1.01, 1.5}) {
    const Simulator machine = [&](const Config& config) {
      const double batch = Amount(config, knob::kBatchSize);
      return Timed(config, batch / 100 / (batch == 32 ? 1.01 : 1) /
                               (Count(config, knob::kThreads) == 2 ? gain : 1));
    };
    for (const bool exact : {false, true}) {
      const auto result = Simulate(
          BuildSpace(request).space,
          {.baseline = MakeBaseline(request, today, {}), .has_exact_figures = exact}, machine);
      EXPECT_EQ(result.best->config, With(today, {{knob::kThreads, gain > 1.1 ? 2 : 1}})) << exact;
      EXPECT_EQ(result.confirmation_runs.empty(), exact);
    }
  }
}

}  // namespace autotune::testing
