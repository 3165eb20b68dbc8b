#include "probes/worker/trainer.h"

#include <ATen/autocast_mode.h>
#include <torch/utils.h>

#include "probes/worker/workload.h"

namespace autotune::worker {
namespace {

class AutocastScope {
 public:
  AutocastScope(c10::DeviceType device, const std::string& precision) : device_(device) {
    if (precision != "bf16" && precision != "fp16") return;
    at::autocast::set_autocast_dtype(device, precision == "bf16" ? at::kBFloat16 : at::kHalf);
    at::autocast::set_autocast_enabled(device, true);
  }
  AutocastScope(const AutocastScope&) = delete;
  AutocastScope& operator=(const AutocastScope&) = delete;
  ~AutocastScope() {
    at::autocast::set_autocast_enabled(device_, false);
    at::autocast::clear_cache();  // Or the next step would train on casts of the old weights.
  }

 private:
  c10::DeviceType device_;
};

at::Tensor InLayout(const at::Tensor& tensor, const Request& request) {
  if (request.layout != "channels_last" || tensor.dim() != 4) return tensor;
  return tensor.to(tensor.options(), false, false, at::MemoryFormat::ChannelsLast);
}

std::shared_ptr<models::Network> BuildNetwork(const Request& request, c10::Device device) {
  std::shared_ptr<models::Network> network = MakeNetwork(request, device);
  const torch::NoGradGuard no_grad;
  for (const at::Tensor& parameter : network->parameters()) {
    parameter.set_data(InLayout(parameter, request));
  }
  return network;
}

}  // namespace

Trainer::Trainer(const Request& request, const Group& group)
    : request_(request),
      device_(SelectDevice(request)),
      network_(BuildNetwork(request, device_)),
      scaler_(request.precision == "fp16", device_),
      strategy_(MakeStrategy({request, network_->parameters(), network_->buffers(), group})) {}

models::Batch Trainer::Place(const models::Batch& batch) const {
  const auto place = [&](const at::Tensor& tensor) {
    return InLayout(tensor.to(device_, tensor.scalar_type(), /*non_blocking=*/true), request_);
  };
  models::Batch placed{place(batch.inputs), place(batch.targets)};
  for (const at::Tensor& input : batch.more_inputs) placed.more_inputs.push_back(place(input));
  return placed;
}

at::Tensor Trainer::Forward(const models::Batch& batch) {
  const AutocastScope autocast(device_.type(), request_.precision);
  return network_->Loss(batch);
}

double Trainer::LossIn(const std::string& precision, const models::Batch& batch) {
  const torch::NoGradGuard no_grad;
  const AutocastScope autocast(device_.type(), precision);
  const bool allowed = at::globalContext().allowTF32CuBLAS();
  at::globalContext().setAllowTF32CuBLAS(precision == "tf32");
  torch::manual_seed(request_.seed);  // For the same dropout.
  const auto loss = network_->Loss(batch).item<double>();
  at::globalContext().setAllowTF32CuBLAS(allowed);
  return loss;
}

IssuedStep Trainer::Step(int64_t micro_steps, const NextBatch& next) {
  IssuedStep step{StepTimer(device_)};
  at::Tensor total;
  for (int64_t done = 0; done < micro_steps; ++done) {
    const models::Batch batch = next(step.timer);
    const bool last = done + 1 == micro_steps;
    if (last) strategy_->BeforeLastForward(step.timer);
    const at::Tensor loss = Forward(batch) / static_cast<double>(micro_steps);
    total = total.defined() ? total + loss.detach() : loss.detach();
    step.samples += batch.inputs.size(0);
    if (last) {
      step.loss = total.to(at::kCPU, /*non_blocking=*/true);
      strategy_->LastBackward(scaler_.Scale(loss), step.timer);
    } else {
      scaler_.Scale(loss).backward();
    }
  }
  strategy_->Update(scaler_, step.timer);
  return step;
}

}  // namespace autotune::worker
