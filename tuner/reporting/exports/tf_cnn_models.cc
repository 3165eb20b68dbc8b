#include "tuner/reporting/exports/tf_cnn_models.h"

namespace autotune {

const std::vector<std::pair<std::string, std::string>>& TfCnnModels() {
  static const std::vector<std::pair<std::string, std::string>> kModels{
      {"alexnet", "alexnet"},       {"vgg11", "vgg11"},
      {"vgg16", "vgg16"},           {"vgg19", "vgg19"},
      {"resnet50", "resnet50"},     {"resnet50_v1.5", "resnet50"},
      {"resnet152", "resnet152"},   {"inception3", "inception_v3"},
      {"mobilenet", "mobilenet_v2"}};
  return kModels;
}

}  // namespace autotune
