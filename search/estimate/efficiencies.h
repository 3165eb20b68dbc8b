#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/fields.h"

namespace autotune {

// What kernels make of a GPU's peak figures. They are the same for every GPU. The values here are
// the priors of the fit, and configs/efficiencies.yaml has its result.
struct Efficiencies {
  // Shares of the peak rate of arithmetic.
  double plain_product = 0.9;   // A matrix product in fp32, if memory kept up.
  double tensor_product = 0.9;  // The same on tensor cores.
  double convolution = 0.85;    // Beside a product of the same size.
  double attention = 0.7;       // The same for fused attention.
  double misaligned = 0.6;      // The same where tensor cores meet a size that is no multiple of 8.
  double grouped = 0.5;         // The same for a convolution in groups.
  double depthwise = 0.15;      // Of the fp32 rate, as these use no tensor cores.
  double depthwise_last = 0.15;  // The same in channels_last.

  // A large product reads its operands from memory once for each tile of the result, and does so
  // many operations for each byte. Cards with much arithmetic and slow memory lose most by it.
  double plain_reuse = 150;
  double tensor_reuse = 800;
  double tiles_to_fill = 0.5;  // A product with fewer for a multiprocessor leaves some idle.

  // Shares of the memory's bandwidth.
  double product_bandwidth = 0.8;
  double reordering = 0.5;  // cuDNN turns contiguous images to channels_last and back.
  double elementwise = 0.85;
  double irregular = 0.7;  // Elementwise with strides, broadcasts or casts.
  double reduction = 0.6;  // With softmax and the norms of layers.
  double batch_norm = 0.5;
  double batch_norm_last = 0.5;
  double pooling = 0.3;

  double kernel_seconds = 3e-6;  // The least that the GPU takes for one.
  double launch_seconds = 1e-5;  // What the host takes to issue one.

  // Shares of a link's bandwidth.
  double link = 0.7;
  double network = 0.7;
  double contention = 0.2;  // The share of a collective's time that compute loses beside it.
};

struct EfficiencyField {
  const char* name;
  double Efficiencies::* member;
  double doubt;  // The prior's standard deviation, of the logarithm.
};

inline constexpr std::array<EfficiencyField, 24> kEfficiencyFields{{
    {"plain_product", &Efficiencies::plain_product, 0.1},
    {"tensor_product", &Efficiencies::tensor_product, 0.1},
    {"convolution", &Efficiencies::convolution, 0.3},
    {"attention", &Efficiencies::attention, 0.3},
    {"misaligned", &Efficiencies::misaligned, 0.3},
    {"grouped", &Efficiencies::grouped, 0.7},
    {"depthwise", &Efficiencies::depthwise, 0.7},
    {"depthwise_last", &Efficiencies::depthwise_last, 0.7},
    {"plain_reuse", &Efficiencies::plain_reuse, 0.7},
    {"tensor_reuse", &Efficiencies::tensor_reuse, 0.7},
    {"tiles_to_fill", &Efficiencies::tiles_to_fill, 0.5},
    {"product_bandwidth", &Efficiencies::product_bandwidth, 0.2},
    {"reordering", &Efficiencies::reordering, 0.5},
    {"elementwise", &Efficiencies::elementwise, 0.1},
    {"irregular", &Efficiencies::irregular, 0.3},
    {"reduction", &Efficiencies::reduction, 0.3},
    {"batch_norm", &Efficiencies::batch_norm, 0.4},
    {"batch_norm_last", &Efficiencies::batch_norm_last, 0.4},
    {"pooling", &Efficiencies::pooling, 0.5},
    {"kernel_seconds", &Efficiencies::kernel_seconds, 0.3},
    {"launch_seconds", &Efficiencies::launch_seconds, 0.2},
    {"link", &Efficiencies::link, 0.2},
    {"network", &Efficiencies::network, 0.3},
    {"contention", &Efficiencies::contention, 0.7},
}};

template <typename Visitor>
void Fields(Visitor& v, Efficiencies& efficiencies) {
  for (const EfficiencyField& field : kEfficiencyFields)
    v.Required(field.name, efficiencies.*field.member);
}

// How far estimates were off for what was left out of the fit. Each is the logarithm of the factor
// within which 90% of them lay.
struct Errors {
  double convolutional = 0;  // Of the step's time.
  double other = 0;
  double new_gpu = 0;  // What is common to all runs on a GPU that was left out.
  double peak = 0;     // Of an allocated peak that is all activations.
  // The GPUs on which each of the two kinds of model ran.
  std::vector<std::string> convolutional_gpus;
  std::vector<std::string> other_gpus;
};

template <typename Visitor>
void Fields(Visitor& v, Errors& errors) {
  v.Required("convolutional", errors.convolutional);
  v.Required("other", errors.other);
  v.Required("new_gpu", errors.new_gpu);
  v.Required("peak", errors.peak);
  v.Required("convolutional_gpus", errors.convolutional_gpus);
  v.Required("other_gpus", errors.other_gpus);
}

struct Calibration {
  Efficiencies efficiencies;
  Errors errors;
};

template <typename Visitor>
void Fields(Visitor& v, Calibration& calibration) {
  v.Required("efficiencies", calibration.efficiencies);
  v.Required("errors", calibration.errors);
}

}  // namespace autotune
