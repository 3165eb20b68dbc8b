#include <gmock/gmock.h>

#include "search/analysis/node_costs.h"
#include "tests/support/simulation.h"

namespace autotune::testing {

class Nodes : public ::testing::Test {
 protected:
  Nodes() {
    request_.machine = {.cpus = 64, .gpus = 4, .nodes = 4};
    space_ = BuildSpace(request_).space;
    options_.baseline = MakeBaseline(request_, {}, {.batch_size = 64, .replicas = 4, .nodes = 4});
  }

  static Simulator WithNetwork(double seconds) {
    return [=](const Config& config) {
      const double compute = 0.01 + 0.002 * Amount(config, knob::kBatchSize);
      const double sync = 0.01 * (1 - 1 / Amount(config, knob::kReplicas)) +
                          seconds * (1 - 1 / Amount(config, knob::kNodes));
      Measurement result = Timed(config, compute + sync);
      result.sync_seconds = sync;
      return result;
    };
  }

  SpaceRequest request_ = RequestOf(
      {{knob::kBatchSize, "16,32,64"}, {knob::kReplicas, "1,2,4,8,16"}, {knob::kNodes, "1,2,4"}});
  Space space_;
  SearchOptions options_{.budget_seconds = 200};
};

TEST_F(Nodes, EachGetsAnEqualShareWithinItsGpusAndTheBaselineUsesAll) {
  EXPECT_EQ(space_.size(), 3 * 3 * 3);
  EXPECT_EQ(options_.baseline->candidates.back(),
            (Config{{knob::kBatchSize, 64}, {knob::kReplicas, 16}, {knob::kNodes, 4}}));
}

TEST_F(Nodes, TheWinnerIsTheFastestThatScalesWellEnoughOnRandomNetworks) {
  std::mt19937 random(5);
  for (int round = 0; round < 10; ++round) {
    const Simulator machine =
        WithNetwork(std::exp(std::uniform_real_distribution(-5.0, 1.0)(random)));
    options_.objective.min_efficiency = round % 2 == 0 ? std::optional(0.7) : std::nullopt;
    const double single = machine({{knob::kBatchSize, 64}}).samples_per_second;
    const auto worth = [&](const Config& config) {
      const double rate = machine(config).samples_per_second;
      return rate >= options_.objective.min_efficiency.value_or(0) * single *
                         Amount(config, knob::kReplicas)
                 ? rate
                 : 0;
    };
    double best = 0;
    for (size_t i = 0; i < space_.size(); ++i) best = std::max(best, worth(space_.At(i)));
    const Simulated result = Simulate(space_, options_, machine);
    EXPECT_GT(worth(result.best->config), 0.97 * best) << round;
    EXPECT_EQ(CostsByNodes(result.probes, &*result.best, Objective()).size(), 3) << round;
  }
}

TEST_F(Nodes, HostsThatAreLostAtAnyMomentLeaveAConfirmedWinnerOnTheRest) {
  const Simulator machine = WithNetwork(0.01);
  const Simulated whole = Simulate(space_, options_, machine);
  for (size_t moment = 0; moment < whole.probes.size() + whole.confirmation_runs.size();
       moment += 2) {
    Search search(space_, options_);
    double seconds = 0;
    for (size_t run = 0; const auto trial = search.Ask(seconds); ++run) {
      const bool lost = run >= moment && Count(trial->config, knob::kNodes) > 2;
      const Measurement result =
          lost ? Failed(trial->config, Status::kFailed) : machine(trial->config);
      seconds += *result.wall_seconds;
      search.Tell(result);
      if (run >= moment) search.LimitNodes(2);
    }
    const Recommendation result = search.Recommend();
    EXPECT_TRUE(result.confirmed) << moment;
    EXPECT_EQ(Count(result.best->config, knob::kNodes), 2) << moment;
  }
}

}  // namespace autotune::testing
