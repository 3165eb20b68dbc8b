#include "probes/worker/optimizer.h"

#include <gtest/gtest.h>
#include <torch/utils.h>

namespace autotune::testing {

// Four steps, of which the second overflows.
inline at::Tensor WeightsAfterSteps(const std::string& name, bool fused) {
  torch::manual_seed(0);
  at::Tensor weights = at::randn({33});
  worker::Optimizer optimizer({weights}, {name, 0.1, fused});
  for (int step = 0; step < 4; ++step) {
    weights.mutable_grad() = at::randn({33}) * (step == 1 ? 1e6 : 1);
    optimizer.Step(at::full({1}, step == 1, weights.options()));
  }
  return weights;
}

TEST(Optimizer, FusedStepsMatchLibtorchsAndBothSkipAnOverflow) {
  for (const char* name : {"sgd", "adam", "adamw"}) {
    const at::Tensor looped = WeightsAfterSteps(name, false);
    EXPECT_TRUE(at::allclose(WeightsAfterSteps(name, true), looped, 1e-4, 1e-5)) << name;
    EXPECT_LT(looped.abs().max().item<double>(), 10) << name;
  }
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
