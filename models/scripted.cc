#include "models/scripted.h"

#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/serialization/import.h>

#include <map>
#include <set>
#include <stdexcept>

namespace autotune::models {
namespace {

torch::Tensor RandomInput(const InputSpec& spec, int64_t batch_size) {
  static const std::map<std::string, at::ScalarType> kTypes{
      {"float32", at::kFloat},     {"float64", at::kDouble}, {"float16", at::kHalf},
      {"bfloat16", at::kBFloat16}, {"int64", at::kLong},     {"int32", at::kInt},
      {"uint8", at::kByte},        {"bool", at::kBool}};
  const at::ScalarType type = kTypes.at(spec.dtype);
  std::vector<int64_t> sizes{batch_size};
  sizes.insert(sizes.end(), spec.sizes.begin(), spec.sizes.end());
  return (at::isFloatingType(type) ? torch::randn(sizes) : torch::randint(spec.values, sizes))
      .to(type);
}

// Undefined if there is none.
torch::Tensor FirstTensor(const c10::IValue& value) {
  if (value.isTensor()) return value.toTensor();
  std::vector<c10::IValue> parts;
  if (value.isTuple()) parts = value.toTupleRef().elements().vec();
  if (value.isList()) parts = value.toListRef().vec();
  if (value.isGenericDict()) {
    for (const auto& entry : value.toGenericDict()) parts.push_back(entry.value());
  }
  for (const c10::IValue& part : parts) {
    if (torch::Tensor tensor = FirstTensor(part); tensor.defined()) return tensor;
  }
  return {};
}

class ScriptedNetwork : public Network {
 public:
  ScriptedNetwork(const torch::jit::Module& module, std::vector<InputSpec> inputs,
                  const std::string& loss, c10::Device device, ScriptedFacts& facts)
      : module_(module), inputs_(std::move(inputs)), loss_(loss) {
    constexpr int64_t kTrialBatch = 3;
    module_.train();
    Batch trial = RandomInputs(kTrialBatch);
    trial.inputs = trial.inputs.to(device);
    for (torch::Tensor& input : trial.more_inputs) input = input.to(device);
    const torch::Tensor output = Output(trial);
    if (!output.requires_grad()) {
      throw std::invalid_argument("its output has no gradient; save it unfrozen, with parameters");
    }
    if (loss_.empty()) {
      loss_ = output.dim() == 0                                              ? "output"
              : output.dim() > 1 && output.size(ClassAxis(output.dim())) > 1 ? "cross_entropy"
                                                                             : "mse";
    }
    if (loss_ != "output") TakeShape(output, kTrialBatch);
    facts.loss = loss_;
    facts.classes = target_sizes_.empty() ? classes_ : 0;
    Register(output, facts);
  }

  Batch RandomBatch(int64_t batch_size) const override {
    Batch batch = RandomInputs(batch_size);
    std::vector<int64_t> sizes{batch_size};
    sizes.insert(sizes.end(), target_sizes_.begin(), target_sizes_.end());
    batch.targets =
        classes_ > 0 ? torch::randint(classes_, sizes, torch::kLong) : torch::rand(sizes);
    return batch;
  }

  torch::Tensor Logits(const torch::Tensor& inputs) override { return Output({inputs}); }

  torch::Tensor Loss(const Batch& batch) override {
    const torch::Tensor output = Output(batch);
    if (loss_ == "output") return output.mean();
    if (loss_ == "mse") return torch::mse_loss(output.to(torch::kFloat), batch.targets);
    if (loss_ == "bce")
      return torch::binary_cross_entropy_with_logits(output.to(torch::kFloat), batch.targets);
    if (output.dim() != 3) return torch::cross_entropy_loss(output, batch.targets);
    return torch::cross_entropy_loss(output.flatten(0, 1), batch.targets.flatten());
  }

 private:
  // Sequences have their classes last, images first.
  static int64_t ClassAxis(int64_t dimensions) { return dimensions == 3 ? 2 : 1; }

  Batch RandomInputs(int64_t batch_size) const {
    Batch batch{RandomInput(inputs_.front(), batch_size)};
    for (size_t i = 1; i < inputs_.size(); ++i) {
      batch.more_inputs.push_back(RandomInput(inputs_[i], batch_size));
    }
    return batch;
  }

  torch::Tensor Output(const Batch& batch) {
    // Optimised, the graph would spend its first steps profiling, and differ from eager training.
    const torch::jit::GraphOptimizerEnabledGuard as_eager(false);
    std::vector<c10::IValue> arguments{batch.inputs};
    arguments.insert(arguments.end(), batch.more_inputs.begin(), batch.more_inputs.end());
    torch::Tensor output = FirstTensor(module_.forward(std::move(arguments)));
    if (!output.defined()) throw std::invalid_argument("its forward returns no tensor");
    return output;
  }

  void TakeShape(const torch::Tensor& output, int64_t batch_size) {
    const int64_t least = loss_ == "cross_entropy" ? 2 : 1;
    if (output.dim() < least || output.size(0) != batch_size) {
      throw std::invalid_argument(c10::str("a batch of ", batch_size, " gave an output of shape ",
                                           output.sizes(), ", which --loss ", loss_,
                                           " cannot take; --loss output trains on its mean"));
    }
    target_sizes_ = output.sizes().slice(1).vec();
    if (loss_ != "cross_entropy") return;
    classes_ = output.size(ClassAxis(output.dim()));
    target_sizes_.erase(target_sizes_.begin() + ClassAxis(output.dim()) - 1);
  }

  // The strategies expect a gradient for every parameter, and each tensor once.
  void Register(const torch::Tensor& output, ScriptedFacts& facts) {
    std::set<const void*> seen;
    std::vector<torch::Tensor> weights;
    for (const torch::Tensor& weight : module_.parameters()) {
      if (weight.requires_grad() && seen.insert(weight.unsafeGetTensorImpl()).second) {
        weights.push_back(weight);
      }
    }
    const auto gradients =
        torch::autograd::grad({output.sum()}, weights, {}, false, false, /*allow_unused=*/true);
    for (size_t i = 0; i < weights.size(); ++i) {
      facts.convolutional |= weights[i].dim() == 4;
      if (gradients[i].defined()) {
        register_parameter("weight" + std::to_string(i), weights[i]);
      } else {
        ++facts.unused_parameters;
      }
    }
    for (const auto& buffer : module_.named_buffers()) {
      facts.batch_norm |= buffer.name.ends_with("running_mean");
      if (seen.insert(buffer.value.unsafeGetTensorImpl()).second) {
        register_buffer("buffer" + std::to_string(seen.size()), buffer.value);
      }
    }
  }

  torch::jit::Module module_;
  std::vector<InputSpec> inputs_;
  std::string loss_;
  std::vector<int64_t> target_sizes_;
  int64_t classes_ = 0;
};

}  // namespace

std::shared_ptr<Network> LoadScripted(const std::string& path, const std::vector<InputSpec>& inputs,
                                      const std::string& loss, c10::Device device,
                                      ScriptedFacts& facts) {
  return std::make_shared<ScriptedNetwork>(torch::jit::load(path, device), inputs, loss, device,
                                           facts);
}

}  // namespace autotune::models
