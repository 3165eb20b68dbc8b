// A user's C++ program, which reports its steps through the installed header.

#include <ATen/ATen.h>
#include <autotune/steps.h>

#include <string>

int main(int /*argc*/, char** argv) try {
  const int64_t batch = std::stol(argv[1]);
  const at::Tensor weight = at::randn({64, 1}).requires_grad_();
  autotune::StepReporter steps;
  for (int step = 0; step < 100; ++step) {
    const at::Tensor inputs = at::randn({batch, 64});
    steps.InputReady();
    const at::Tensor loss = inputs.matmul(weight).square().mean();
    loss.backward();
    weight.detach().sub_(weight.grad(), 0.01);
    weight.mutable_grad().zero_();
    if (!steps.EndStep(batch, loss.item<double>())) break;
  }
  return 0;
} catch (const std::exception&) {
  return 1;
}
