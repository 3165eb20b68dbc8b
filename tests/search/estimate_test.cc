#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "search/estimate/batch_scaling.h"
#include "search/estimate/config_estimate.h"
#include "search/estimate/traces.h"

namespace autotune {
namespace {

TracedTensor Singles(const std::vector<int64_t>& shape) {
  int64_t bytes = 4;
  for (const int64_t size : shape) bytes *= size;
  return {shape, bytes, "single"};
}

double FlopsOf(const TracedOperator& call) { return WorkOf(call).flops; }

// One dense layer under Adam, whose update has a temporary as large as the weights.
StepTrace DenseStep(int64_t batch, int64_t width = 4096) {
  const TracedTensor rows = Singles({batch, width});
  const TracedTensor weights = Singles({width, width});
  return {.operators = {{"mm", {rows, weights}, {rows}, {}, "forward"},
                        {"mm", {rows, weights}, {rows}, {}, "backward", 2},
                        {"_foreach_add_", {weights, weights}, {weights}, {}, "update", 6}},
          .blocks = {{weights.bytes, role::kWeights, 0, 9},
                     {2 * weights.bytes, role::kOptimizer, 0, 9},
                     {rows.bytes, role::kActivations, 1, 2},
                     {weights.bytes, role::kGradients, 3, 8},
                     {weights.bytes, role::kUpdate, 4, 5}}};
}

GpuType Card() {
  return {.name = "card",
          .memory_gib = 16,
          .memory_gb_per_second = 1000,
          .fp32_tflops = 20,
          .tf32_tflops = 100,
          .multiprocessors = 100};
}

double StepSeconds(const StepTrace& trace, const Config& config, const GpuType& gpu = Card()) {
  return TimeOf(StepWork(trace), config, gpu, {}).total();
}

TEST(OperatorWork, CountsTheArithmeticOfProductsConvolutionsAndAttention) {
  EXPECT_EQ(FlopsOf({"addmm", {Singles({7}), Singles({3, 5}), Singles({5, 7})}}), 2 * 3 * 5 * 7);
  EXPECT_EQ(FlopsOf({"bmm", {Singles({2, 3, 5}), Singles({2, 5, 7})}}), 2 * 2 * 3 * 5 * 7);

  const TracedTensor image = Singles({2, 8, 10, 10});
  const TracedTensor filters = Singles({16, 4, 3, 3});
  const TracedTensor result = Singles({2, 16, 5, 5});
  const double forward = 2 * (2 * 16 * 5 * 5) * (4 * 3 * 3);
  EXPECT_EQ(FlopsOf({"convolution", {image, filters}, {result}, {{"groups", 2}}}), forward);
  TracedOperator backward{
      "convolution_backward", {result, image, filters}, {image, filters}, {{"groups", 2}}};
  EXPECT_EQ(FlopsOf(backward), 2 * forward);
  backward.outputs = {filters};  // The first layer's input needs no gradient.
  EXPECT_EQ(FlopsOf(backward), forward);
  EXPECT_EQ(
      FlopsOf({"convolution", {result, filters}, {image}, {{"groups", 2}, {"transposed", 1}}}),
      forward);

  const TracedTensor heads = Singles({2, 4, 128, 64});
  TracedOperator attention{"_scaled_dot_product_flash_attention_for_cpu", {heads, heads, heads}};
  EXPECT_EQ(FlopsOf(attention), 4.0 * 2 * 4 * 128 * 128 * 64);
  attention.settings["is_causal"] = 1;
  EXPECT_EQ(FlopsOf(attention), 2.0 * 2 * 4 * 128 * 128 * 64);
}

TEST(OperatorWork, ALookUpReadsOnlyItsRowsAndAnAllocationIsNoKernel) {
  const TracedTensor rows = Singles({8, 64});
  EXPECT_EQ(WorkOf({"embedding", {Singles({50000, 64})}, {rows}}).bytes, 2 * rows.bytes);
  EXPECT_EQ(WorkOf({"empty_like", {rows}, {rows}}).kernels, 0);
  EXPECT_EQ(WorkOf({"torchvision::roi_align", {rows}, {rows}}).bytes, 2 * rows.bytes);
}

TEST(StepMemory, ThePeakIsInTheUpdateOrInTheActivationsWhicheverIsHigher) {
  constexpr double kWeights = 4 * 4096 * 4096;
  EXPECT_EQ(TotalOf(PeakOf(DenseStep(8), {})), 5 * kWeights);
  EXPECT_EQ(TotalOf(PeakOf(DenseStep(8), {{knob::kFused, "on"}})), 4 * kWeights);
  const StepTrace large = DenseStep(int64_t{3} * 4096);
  EXPECT_THAT(PeakOf(large, {}),
              ::testing::UnorderedElementsAre(::testing::Pair(role::kWeights, kWeights),
                                              ::testing::Pair(role::kOptimizer, 2 * kWeights),
                                              ::testing::Pair(role::kActivations, 3 * kWeights)));
  // The gradients of the earlier micro-steps are there too.
  EXPECT_EQ(TotalOf(PeakOf(large, {{knob::kAccumulation, 2}})), 7 * kWeights);
}

TEST(StepMemory, ReplicasAddBucketsAndShardsDivideTheState) {
  constexpr double kWeights = 4 * 4096 * 4096;
  StepTrace trace = DenseStep(8);
  const Config sharded{{knob::kReplicas, 4}, {knob::kStrategy, "sharded"}};
  EXPECT_EQ(TotalOf(PeakOf(trace, {{knob::kReplicas, 4}})), 6 * kWeights);
  EXPECT_EQ(TotalOf(PeakOf(trace, sharded)), 5 * kWeights / 4);
  trace.zero_stage = 1;
  EXPECT_EQ(TotalOf(PeakOf(trace, sharded)), 3 * kWeights + 3 * kWeights / 4);
}

TEST(StepTime, MoreOfAnyResourceNeverSlowsAStepAndNoStepBeatsThePeak) {
  std::mt19937 random(1);
  const auto among = [&](int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (int i = 0; i < 200; ++i) {
    const StepTrace trace = DenseStep(among(1, 20000), among(8, 8000));
    const Config config{{knob::kReplicas, among(1, 32)},
                        {knob::kAccumulation, among(1, 4)},
                        {knob::kStrategy, among(0, 1) == 0 ? "sharded" : "replicated"}};
    const double seconds = StepSeconds(trace, config);
    EXPECT_LT(ShareOfPeak(StepWork(trace), config, Card(), seconds), 1);
    for (const auto figure : {&GpuType::memory_gb_per_second, &GpuType::fp32_tflops,
                              &GpuType::link_gb_per_second, &GpuType::network_gb_per_second}) {
      GpuType better = Card();
      better.*figure *= 2;
      // The overlaps are smoothed, which moves a step by less than this.
      EXPECT_LE(StepSeconds(trace, config, better), seconds * 1.001);
    }
  }
}

TEST(StepTime, ProductsUseTf32OnlyIfAllowedAndANinthGpuMeetsTheNetwork) {
  const StepTrace trace = DenseStep(8192);
  EXPECT_LT(StepSeconds(trace, {{knob::kPrecision, "tf32"}}), StepSeconds(trace, {}) / 2);
  GpuType badly_linked = Card();
  badly_linked.network_gb_per_second = 0.1;
  EXPECT_EQ(StepSeconds(trace, {{knob::kReplicas, 8}}, badly_linked),
            StepSeconds(trace, {{knob::kReplicas, 8}}));
  EXPECT_GT(StepSeconds(trace, {{knob::kReplicas, 9}}, badly_linked),
            10 * StepSeconds(trace, {{knob::kReplicas, 9}}));
}

TEST(BatchScaling, AMarkedTraceGivesTheTraceOfAnyOtherBatch) {
  const auto with_similarities = [](int64_t batch) {
    StepTrace trace = DenseStep(batch, int64_t{3} * 5 * 7 * 64);
    trace.blocks.push_back({4 * batch * batch, role::kActivations, 1, 2});
    return trace;
  };
  const int64_t marker = MarkerFor(with_similarities(22), 3);
  EXPECT_EQ(marker, 13);
  for (const int64_t batch : {1, 13, 64, 1000}) {
    EXPECT_EQ(WriteFields<Json>(ScaledByMarker(with_similarities(marker), marker, batch)),
              WriteFields<Json>(with_similarities(batch)));
  }
}

TEST(Traces, OneTraceServesEveryBatchAndBothPrecisionsOfAWidth) {
  std::vector<Config> traced;
  const auto trace = [&](const Config& config) {
    return DenseStep(Count(traced.emplace_back(config), knob::kBatchSize));
  };
  Traces traces({trace, {{knob::kBatchSize, 8}, {knob::kPrecision, "fp32"}}, 3});
  for (const char* precision : {"fp32", "tf32", "bf16", "fp16"}) {
    for (const int64_t batch : {8, 100}) {
      const StepTrace scaled =
          traces.At({{knob::kBatchSize, batch}, {knob::kPrecision, precision}});
      EXPECT_EQ(StepWork(scaled).Flops(), StepWork(DenseStep(batch)).Flops());
    }
  }
  EXPECT_EQ(traced.size(), 3);
  EXPECT_EQ(traces.why_rough(), "");
}

TEST(Traces, ALoopOverTheSamplesIsScaledInProportionAndSaysSo) {
  const auto loop = [](const Config& config) {
    StepTrace trace = DenseStep(1);
    trace.operators[0].count = static_cast<double>(Count(config, knob::kBatchSize));
    trace.operators[1].count = 2 * trace.operators[0].count;
    return trace;
  };
  Traces traces({loop, {{knob::kBatchSize, 8}}, 3});
  const Config large{{knob::kBatchSize, 80}};
  EXPECT_EQ(StepWork(traces.At(large)).Flops(), StepWork(loop(large)).Flops());
  EXPECT_THAT(traces.why_rough(), ::testing::HasSubstr("do not simply follow"));
}

}  // namespace
}  // namespace autotune
