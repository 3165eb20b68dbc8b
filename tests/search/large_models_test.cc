#include <gtest/gtest.h>

#include "search/policy/planner.h"
#include "tests/support/simulation.h"

namespace autotune::testing {

// A transformer on nodes of eight GPUs, with its bytes and operations counted as Korthikanti and
// others do in "Reducing Activation Recomputation in Large Transformer Models".
struct LargeModel {
  double layers = 32;
  double width = 4096;
  double tokens = 4096;
  double gpu_bytes = 80e9;
  double network_bytes_per_second = 50e9;
  int64_t nodes = 2;

  double Weights() const { return 12 * layers * width * width; }

  double Bytes(const Config& config) const {
    const double replicas = Amount(config, knob::kReplicas);
    const double tensor = Amount(config, knob::kTensorParallel);
    const double stages = Amount(config, knob::kPipelineParallel);
    const auto from_stage = [&](int64_t stage, double bytes) {
      return Count(config, knob::kZeroStage) >= stage ? bytes / replicas : bytes;
    };
    const double state = Weights() * (from_stage(1, 12) + from_stage(2, 2) + from_stage(3, 2));
    const double held = layers / stages * std::min(stages, Amount(config, knob::kAccumulation));
    const double per_value = Text(config, knob::kRecompute) == "on" ? 2 * held + 34 : 34 * held;
    return 3e9 + state / tensor / stages +
           Amount(config, knob::kBatchSize) * tokens * width * per_value / tensor;
  }

  double Seconds(const Config& config) const {
    constexpr double kFlops = 400e12;
    constexpr double kLinkBytesPerSecond = 200e9;
    const double tensor = Amount(config, knob::kTensorParallel);
    const double stages = Amount(config, knob::kPipelineParallel);
    const double micro_steps = Amount(config, knob::kAccumulation);
    const double at_once = Amount(config, knob::kBatchSize) * tokens;
    const double passes = Text(config, knob::kRecompute) == "on" ? 4 : 3;
    const double compute = 2 * passes * Weights() * (at_once / tensor + 300) / kFlops;
    const double exchange = 6 * passes * layers * width * at_once * (1 - 1 / tensor) /
                            (tensor > 8 ? network_bytes_per_second : kLinkBytesPerSecond);
    const double sync = 4 * Weights() / tensor / stages *
                        (1 - 1 / Amount(config, knob::kReplicas)) /
                        (nodes > 1 ? network_bytes_per_second : kLinkBytesPerSecond);
    const int64_t zero = Count(config, knob::kZeroStage);
    return (compute + exchange) / stages * (micro_steps + stages - 1) +
           sync * (zero == 3 ? 0.5 * micro_steps + 0.5 : 0.3 + 0.2 * static_cast<double>(zero));
  }

  Measurement operator()(const Config& config) const {
    if (Bytes(config) > gpu_bytes) return Failed(config, Status::kFailed);
    Measurement result = Timed(config, Seconds(config));
    result.memory_bytes = Bytes(config);
    return result;
  }

  Space Layouts() const {
    constexpr int64_t kGlobalBatch = 256;
    SpaceRequest request = RequestOf({{knob::kBatchSize, "1,2,4,8,16,32"},
                                      {knob::kTensorParallel, "1,2,4,8,16"},
                                      {knob::kPipelineParallel, "1,2,4,8"},
                                      {knob::kZeroStage, "0,1,3"},
                                      {knob::kRecompute, "off,on"}});
    const Space mixes = BuildSpace(request).space;
    Space space;
    for (size_t index = 0; index < mixes.size(); ++index) {
      Config config = mixes.At(index);
      const int64_t replicas = 8 * nodes / DevicesUsed(config);
      const int64_t at_once = replicas * Count(config, knob::kBatchSize);
      if (replicas == 0 || at_once > kGlobalBatch) continue;
      space.Add(With(config, {{knob::kNodes, nodes},
                              {knob::kReplicas, replicas},
                              {knob::kAccumulation, kGlobalBatch / at_once}}));
    }
    return space;
  }
};

inline LargeModel RandomLargeModel(std::mt19937& random) {
  const auto one_of = [&](const std::vector<double>& values) {
    return values[random() % values.size()];
  };
  const double width = one_of({2560, 4096, 5120, 6656});
  return {.layers = width / 128,
          .width = width,
          .tokens = one_of({2048, 4096, 8192}),
          .gpu_bytes = one_of({40e9, 80e9}),
          .network_bytes_per_second = one_of({6e9, 25e9, 50e9}),
          .nodes = static_cast<int64_t>(one_of({2, 4, 8, 16}))};
}

TEST(LargeModels, SixProbesSeldomFailAndFindNearlyTheBest) {
  std::mt19937 random(1);
  std::vector<double> shares;
  std::vector<double> failures;
  for (int i = 0; i < 30; ++i) {
    const LargeModel model = RandomLargeModel(random);
    const Space space = model.Layouts();
    double best = 0;
    for (size_t index = 0; index < space.size(); ++index)
      best = std::max(best, model(space.At(index)).samples_per_second);
    const auto result = Simulate(space, {.max_probes = 6, .has_exact_figures = true}, model);
    shares.push_back(result.best ? result.best->samples_per_second / best : 0);
    for (const Measurement& probe : result.probes) failures.push_back(probe.ok() ? 0 : 1);
  }
  EXPECT_GT(Mean(shares), 0.93);
  EXPECT_LT(Mean(failures), 0.25);
}

TEST(LargeModels, RecomputingSavesMoreMemoryTheLargerTheBatch) {
  const LargeModel model;
  const Space space = model.Layouts();
  const auto layout = [](int64_t batch, const char* recompute) {
    return Config{{knob::kBatchSize, batch},  {knob::kAccumulation, 64 / batch},
                  {knob::kReplicas, 4},       {knob::kNodes, 2},
                  {knob::kTensorParallel, 4}, {knob::kPipelineParallel, 1},
                  {knob::kZeroStage, 1},      {knob::kRecompute, recompute}};
  };
  const std::vector seen{model(layout(1, "off")), model(layout(4, "off")), model(layout(8, "off")),
                         model(layout(8, "on"))};
  const Encoding encoding(space);
  const Surrogates surrogates(encoding, seen, model.gpu_bytes, /*noisy=*/false);
  for (const Config& config : {layout(1, "on"), layout(32, "on")}) {
    EXPECT_NEAR(surrogates.Of(config).log_memory, std::log(model.Bytes(config)), 0.2);
    EXPECT_GT(surrogates.Of(config).chance_ok, 0.5);
  }
}

}  // namespace autotune::testing
