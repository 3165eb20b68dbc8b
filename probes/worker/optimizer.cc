#include "probes/worker/optimizer.h"

#include <torch/optim/adam.h>
#include <torch/optim/adamw.h>
#include <torch/optim/sgd.h>

#include <stdexcept>

namespace autotune::worker {
namespace {

constexpr double kMomentum = 0.9;

std::unique_ptr<torch::optim::Optimizer> MakeLooped(const std::vector<at::Tensor>& parameters,
                                                    const OptimizerOptions& options) {
  namespace optim = torch::optim;
  const double rate = options.learning_rate;
  if (options.name == "sgd") {
    return std::make_unique<optim::SGD>(parameters, optim::SGDOptions(rate).momentum(kMomentum));
  }
  if (options.name == "adam") return std::make_unique<optim::Adam>(parameters, rate);
  return std::make_unique<optim::AdamW>(parameters, rate);
}

}  // namespace

Optimizer::Optimizer(std::vector<at::Tensor> parameters, OptimizerOptions options)
    : parameters_(std::move(parameters)), options_(std::move(options)) {
  if (options_.name != "sgd" && options_.name != "adam" && options_.name != "adamw") {
    throw std::invalid_argument("unknown optimizer '" + options_.name + "'");
  }
  if (!options_.fused) {
    looped_ = MakeLooped(parameters_, options_);
    return;
  }
  for (const at::Tensor& parameter : parameters_) {
    first_moments_.push_back(at::zeros_like(parameter));
    if (options_.name != "sgd") second_moments_.push_back(at::zeros_like(parameter));
  }
  steps_ = at::zeros({}, parameters_.front().options().dtype(at::kFloat));
}

std::vector<at::Tensor> Optimizer::Gradients() const {
  std::vector<at::Tensor> gradients;
  gradients.reserve(parameters_.size());
  for (const at::Tensor& parameter : parameters_) gradients.push_back(parameter.grad());
  return gradients;
}

void Optimizer::Step(const std::optional<at::Tensor>& overflow) {
  if (options_.fused) {
    FusedStep(overflow);
  } else if (!overflow || overflow->item<float>() == 0) {
    looped_->step();
  }
}

void Optimizer::FusedStep(const std::optional<at::Tensor>& overflow) {
  const torch::NoGradGuard no_grad;
  const double rate = options_.learning_rate;
  if (options_.name == "sgd") {
    at::_fused_sgd_(parameters_, Gradients(), first_moments_, /*weight_decay=*/0, kMomentum, rate,
                    /*dampening=*/0, /*nesterov=*/false, /*maximize=*/false,
                    /*is_first_step=*/false, /*grad_scale=*/{}, overflow);
    return;
  }
  steps_.add_(1);
  const std::vector<at::Tensor> steps(parameters_.size(), steps_);
  const torch::optim::AdamWOptions defaults;
  const auto [beta1, beta2] = defaults.betas();
  if (options_.name == "adam") {
    at::_fused_adam_(parameters_, Gradients(), first_moments_, second_moments_, {}, steps, rate,
                     beta1, beta2, /*weight_decay=*/0, defaults.eps(), /*amsgrad=*/false,
                     /*maximize=*/false, /*grad_scale=*/{}, overflow);
  } else {
    at::_fused_adamw_(parameters_, Gradients(), first_moments_, second_moments_, {}, steps, rate,
                      beta1, beta2, defaults.weight_decay(), defaults.eps(), /*amsgrad=*/false,
                      /*maximize=*/false, /*grad_scale=*/{}, overflow);
  }
  if (overflow) steps_.sub_(overflow->squeeze());
}

LossScaler::LossScaler(bool enabled, c10::Device device) {
  if (!enabled) return;
  scale_ = at::full({1}, 65536.0, at::device(device).dtype(at::kFloat));
  clean_steps_ = at::zeros({1}, at::device(device).dtype(at::kInt));
}

at::Tensor LossScaler::Scale(const at::Tensor& loss) const {
  return scale_.defined() ? loss * scale_.squeeze() : loss;
}

std::optional<at::Tensor> LossScaler::Unscale(const std::vector<at::Tensor>& gradients) const {
  if (!scale_.defined()) return std::nullopt;
  const at::Tensor inverse = scale_.reciprocal().to(gradients.front().device());
  at::Tensor overflow = at::zeros_like(inverse);
  at::_amp_foreach_non_finite_check_and_unscale_(gradients, overflow, inverse);
  return overflow;
}

void LossScaler::Update(const std::optional<at::Tensor>& overflow) {
  if (!overflow) return;
  at::_amp_update_scale_(scale_, clean_steps_, overflow->to(scale_.device()),
                         /*scale_growth_factor=*/2, /*scale_backoff_factor=*/0.5,
                         /*growth_interval=*/2000);
}

}  // namespace autotune::worker
