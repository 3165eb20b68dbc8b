#include "models/catalog.h"

#include <stdexcept>

#include "models/architectures.h"

namespace autotune::models {

const std::vector<CatalogEntry>& Catalog() {
  constexpr Shape kImageNet{.image_size = 224, .classes = 1000};
  constexpr Shape kText{.seq_len = 128, .classes = 30522};
  static const std::vector<CatalogEntry> kCatalog = {
      {.name = "mlp",
       .summary = "three dense layers on small images",
       .parameters = 855'050,
       .shape = {.image_size = 32, .classes = 10},
       .customary_batch = 128,
       .optimizer = "sgd",
       .make = MakeMlp},
      {.name = "vgg16",
       .summary = "VGG-16 image classifier",
       .parameters = 138'357'544,
       .shape = kImageNet,
       .min_image_size = 32,
       .customary_batch = 64,
       .optimizer = "sgd",
       .convolutional = true,
       .make = [](const Shape& s) { return MakeVgg(s, {2, 2, 3, 3, 3}); }},
      {.name = "resnet18",
       .summary = "ResNet-18 image classifier",
       .parameters = 11'689'512,
       .shape = kImageNet,
       .customary_batch = 64,
       .optimizer = "sgd",
       .convolutional = true,
       .batch_norm_stride = 32,
       .make = [](const Shape& s) { return MakeResNet(s, ResidualKind::kBasic, {2, 2, 2, 2}); }},
      {.name = "resnet50",
       .summary = "ResNet-50 image classifier",
       .parameters = 25'557'032,
       .shape = kImageNet,
       .customary_batch = 64,
       .optimizer = "sgd",
       .convolutional = true,
       .batch_norm_stride = 32,
       .make =
           [](const Shape& s) { return MakeResNet(s, ResidualKind::kBottleneck, {3, 4, 6, 3}); }},
      {.name = "mobilenet_v2",
       .summary = "MobileNetV2 image classifier",
       .parameters = 3'504'872,
       .shape = kImageNet,
       .customary_batch = 32,
       .optimizer = "sgd",
       .convolutional = true,
       .batch_norm_stride = 32,
       .make = MakeMobileNetV2},
      {.name = "bert_tiny",
       .summary = "masked language model, 2 layers of 128",
       .parameters = 4'416'698,
       .shape = kText,
       .max_seq_len = kBertPositions,
       .customary_batch = 32,
       .optimizer = "adamw",
       .make = [](const Shape& s) { return MakeMaskedBert(s, {2, 128, 2}); }},
      {.name = "bert_base",
       .summary = "masked language model, 12 layers of 768",
       .parameters = 109'514'298,
       .shape = kText,
       .max_seq_len = kBertPositions,
       .customary_batch = 32,
       .optimizer = "adamw",
       .make = [](const Shape& s) { return MakeMaskedBert(s, {12, 768, 12}); }},
  };
  return kCatalog;
}

const CatalogEntry& FindInCatalog(const std::string& name) {
  for (const CatalogEntry& entry : Catalog()) {
    if (entry.name == name) return entry;
  }
  throw std::invalid_argument("unknown model '" + name + "'");
}

}  // namespace autotune::models
