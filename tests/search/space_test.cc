#include <gmock/gmock.h>

#include <set>

#include "search/space/rules.h"
#include "tests/support/simulation.h"

namespace autotune::testing {

using ::testing::AllOf;
using ::testing::HasSubstr;

inline std::string Refusal(const SpaceRequest& request) {
  try {
    BuildSpace(request);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(Space, AnyTotalIsSplitExactlyInEveryWayWithinTheCpus) {
  std::mt19937 random(7);
  for (int i = 0; i < 30; ++i) {
    const auto total = static_cast<int64_t>(1 + random() % 400);
    SpaceRequest request = RequestOf({{knob::kBatchSize, "1..400"},
                                      {knob::kAccumulation, "1..400"},
                                      {knob::kReplicas, "1..8"},
                                      {knob::kThreads, "1,2,4"}},
                                     {.global_batch = total});
    request.machine.cpus = static_cast<int64_t>(1 + random() % 8);
    size_t expected = 0;
    for (int64_t batch = 1; batch <= total; ++batch) {
      for (int64_t replicas = 1; replicas <= 8; ++replicas) {
        for (const int64_t threads : {1, 2, 4}) {
          expected += total % (batch * replicas) == 0 && replicas * threads <= request.machine.cpus;
        }
      }
    }
    const Space space = BuildSpace(request).space;
    ASSERT_EQ(space.size(), expected) << total;
    for (size_t index = 0; index < space.size(); ++index) {
      EXPECT_EQ(GlobalBatch(space.At(index)), total);
      EXPECT_EQ(space.Find(space.At(index)), index);
    }
  }
}

TEST(Space, OneReplicaHasOneStrategy) {
  const auto request =
      RequestOf({{knob::kReplicas, "1,2"}, {knob::kStrategy, "replicated,sharded"}});
  EXPECT_EQ(BuildSpace(request).space.size(), 3);
}

TEST(Space, ATotalWithNoSplitNamesTheNearest) {
  EXPECT_THAT(Refusal(RequestOf({{knob::kBatchSize, "1..97"}, {knob::kReplicas, "2"}},
                                {.global_batch = 97})),
              HasSubstr("96 or 98"));
  EXPECT_THAT(Refusal(RequestOf({{knob::kBatchSize, "20"}, {knob::kAccumulation, "1..96"}},
                                {.global_batch = 96})),
              HasSubstr("80 or 100"));
  EXPECT_THAT(Refusal(RequestOf({{knob::kBatchSize, "64"}}, {.max_global_batch = 32})),
              HasSubstr("is 64, above --max-global-batch 32"));
}

TEST(Rules, AContradictionIsNamedOnAnyMachineWithTheValidMixes) {
  SpaceRequest request = RequestOf(
      {{knob::kStrategy, "replicated"}, {knob::kBackend, "nccl"}, {knob::kParameterDevice, "cpu"}});
  for (const int64_t gpus : {0, 2}) {
    request.machine.gpus = gpus;
    EXPECT_THAT(Refusal(request),
                AllOf(HasSubstr("nccl moves only"), HasSubstr("with parameter_device=gpu"),
                      HasSubstr("strategy=parameter_server backend=gloo")));
  }
}

TEST(Rules, EverySuggestedMixIsValid) {
  const Machine on_cpu{.cpus = 2, .missing_values = {{knob::kAllocator, {"jemalloc"}}}};
  const Config config{
      {knob::kPrecision, "tf32"}, {knob::kAllocator, "jemalloc"}, {knob::kBackend, "nccl"}};
  const std::vector<Config> changes = NearestValid(config, on_cpu, {});
  ASSERT_FALSE(changes.empty());
  for (Config mended : changes) {
    mended.insert(config.begin(), config.end());
    EXPECT_EQ(Violation(mended, on_cpu, {}), std::nullopt) << ToString(mended);
  }
}

TEST(Baseline, OpenKnobsAreFilledByCustom) {
  SpaceRequest request = RequestOf({{knob::kBatchSize, "1..512"},
                                    {knob::kReplicas, "1,2,4"},
                                    {knob::kThreads, "1,2,4,8"},
                                    {knob::kPrecision, "bf16,fp32"},
                                    {knob::kStrategy, "sharded,replicated"}});
  request.machine.cpus = 8;
  const Baseline baseline =
      MakeBaseline(request, {}, {.batch_size = 32, .replicas = 2, .cores = 8});
  EXPECT_EQ(ToString(baseline.candidates.back()),
            "batch_size=32 replicas=2 threads=4 strategy=replicated precision=fp32");
  EXPECT_EQ(baseline.candidates.size(), 6);
  EXPECT_FALSE(baseline.given);
}

TEST(Baseline, OneThatBreaksTheGlobalBatchIsMeasuredButCannotWin) {
  const auto request = RequestOf({{knob::kBatchSize, "1..64"}, {knob::kAccumulation, "1..64"}},
                                 {.global_batch = 64});
  EXPECT_EQ(Count(MakeBaseline(request, {{knob::kBatchSize, 16}}, {}).candidates.back(),
                  knob::kAccumulation),
            4);
  const Baseline odd = MakeBaseline(request, {{knob::kBatchSize, 48}}, {});
  EXPECT_EQ(GlobalBatch(odd.candidates.back()), 48);
  EXPECT_FALSE(odd.may_win);
}

}  // namespace autotune::testing
