#include "probes/worker/optimizer.h"

#include <gtest/gtest.h>
#include <torch/cuda.h>
#include <torch/utils.h>

namespace autotune::testing {

// Four steps, of which the second overflows.
inline at::Tensor WeightsAfterSteps(const std::string& name, bool fused, c10::Device device) {
  torch::manual_seed(0);
  const at::Tensor weights = at::randn({33}).to(device);
  worker::Optimizer optimizer({weights}, {name, 0.1, fused});
  for (int step = 0; step < 4; ++step) {
    weights.mutable_grad() = at::randn({33}).to(device) * (step == 1 ? 1e6 : 1);
    optimizer.Step(at::full({1}, step == 1, weights.options()));
  }
  return weights.cpu();
}

inline void ExpectFusedMatchesLooped(c10::Device device) {
  for (const char* name : {"sgd", "adam", "adamw"}) {
    const at::Tensor looped = WeightsAfterSteps(name, false, at::kCPU);
    EXPECT_TRUE(at::allclose(WeightsAfterSteps(name, true, device), looped, 1e-4, 1e-5)) << name;
    EXPECT_LT(looped.abs().max().item<double>(), 10) << name;
  }
}

TEST(Optimizer, FusedStepsMatchLibtorchsAndBothSkipAnOverflow) {
  ExpectFusedMatchesLooped(at::kCPU);
}

TEST(Gpu, FusedStepsMatchLibtorchs) {
  if (!torch::cuda::is_available()) GTEST_SKIP() << "needs a GPU";
  ExpectFusedMatchesLooped(at::kCUDA);
}

TEST(LossScaler, UnscalesGradientsAndHalvesAfterAnOverflow) {
  worker::LossScaler scaler(true, at::kCPU);
  const at::Tensor gradient = scaler.Scale(at::ones({2}));
  EXPECT_EQ(gradient[0].item<float>(), 65536);
  EXPECT_EQ(scaler.Unscale({gradient})->item<float>(), 0);
  EXPECT_EQ(gradient[0].item<float>(), 1);

  const auto overflow = scaler.Unscale({gradient / 0});
  EXPECT_EQ(overflow->item<float>(), 1);
  scaler.Update(overflow);
  EXPECT_EQ(scaler.Scale(at::ones({})).item<float>(), 32768);
}

}  // namespace autotune::testing
