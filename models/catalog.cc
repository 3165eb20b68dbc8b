#include "models/catalog.h"

#include <stdexcept>

#include "models/architectures.h"

namespace autotune::models {

namespace {

using Make = decltype(CatalogEntry::make);

// What is usual for a convolutional network on ImageNet.
CatalogEntry ConvNet(const char* name, const char* summary, int64_t parameters, Make make) {
  return {.name = name,
          .summary = summary,
          .parameters = parameters,
          .shape = {.image_size = 224, .classes = 1000},
          .customary_batch = 64,
          .optimizer = "sgd",
          .convolutional = true,
          .make = std::move(make)};
}

CatalogEntry VggEntry(const char* name, const char* summary, int64_t parameters,
                      const std::array<int, 5>& depths) {
  CatalogEntry entry =
      ConvNet(name, summary, parameters, [=](const Shape& s) { return MakeVgg(s, depths); });
  entry.min_image_size = 32;
  return entry;
}

CatalogEntry ResNetEntry(const char* name, const char* summary, int64_t parameters,
                         ResidualKind kind, const std::array<int, 4>& depths) {
  CatalogEntry entry = ConvNet(name, summary, parameters,
                               [=](const Shape& s) { return MakeResNet(s, kind, depths); });
  entry.batch_norm_stride = 32;
  return entry;
}

CatalogEntry BertEntry(const char* name, const char* summary, int64_t parameters,
                       const BertSize& size) {
  return {.name = name,
          .summary = summary,
          .parameters = parameters,
          .shape = {.seq_len = 128, .classes = 30522},
          .max_seq_len = kBertPositions,
          .customary_batch = 32,
          .optimizer = "adamw",
          .make = [=](const Shape& s) { return MakeMaskedBert(s, size); }};
}

}  // namespace

const std::vector<CatalogEntry>& Catalog() {
  constexpr Shape kImageNet{.image_size = 224, .classes = 1000};
  constexpr auto kBottleneck = ResidualKind::kBottleneck;
  static const std::vector<CatalogEntry> kCatalog = {
      {.name = "mlp",
       .summary = "three dense layers on small images",
       .parameters = 855'050,
       .shape = {.image_size = 32, .classes = 10},
       .customary_batch = 128,
       .optimizer = "sgd",
       .make = MakeMlp},
      {.name = "alexnet",
       .summary = "AlexNet image classifier",
       .parameters = 61'100'840,
       .shape = kImageNet,
       .min_image_size = 63,
       .customary_batch = 256,
       .optimizer = "sgd",
       .convolutional = true,
       .make = MakeAlexNet},
      VggEntry("vgg11", "VGG-11 image classifier", 132'863'336, {1, 1, 2, 2, 2}),
      VggEntry("vgg16", "VGG-16 image classifier", 138'357'544, {2, 2, 3, 3, 3}),
      VggEntry("vgg19", "VGG-19 image classifier", 143'667'240, {2, 2, 4, 4, 4}),
      ResNetEntry("resnet18", "ResNet-18 image classifier", 11'689'512, ResidualKind::kBasic,
                  {2, 2, 2, 2}),
      ResNetEntry("resnet50", "ResNet-50 image classifier", 25'557'032, kBottleneck, {3, 4, 6, 3}),
      ResNetEntry("resnet152", "ResNet-152 image classifier", 60'192'808, kBottleneck,
                  {3, 8, 36, 3}),
      {.name = "simclr_resnet50",
       .summary = "contrastive learning on two views",
       .parameters = 27'968'832,
       .shape = {.image_size = 224, .projection_layers = 2},
       .customary_batch = 32,
       .optimizer = "sgd",
       .convolutional = true,
       .batch_norm_stride = 32,
       .make = MakeSimClr},
      {.name = "inception_v3",
       .summary = "Inception v3, no auxiliary head",
       .parameters = 23'834'568,
       .shape = {.image_size = 299, .classes = 1000},
       .min_image_size = 75,
       .customary_batch = 32,
       .optimizer = "sgd",
       .convolutional = true,
       .batch_norm_stride = 106,
       .make = MakeInceptionV3},
      {.name = "mobilenet_v2",
       .summary = "MobileNetV2 image classifier",
       .parameters = 3'504'872,
       .shape = kImageNet,
       .customary_batch = 32,
       .optimizer = "sgd",
       .convolutional = true,
       .batch_norm_stride = 32,
       .make = MakeMobileNetV2},
      {.name = "vit_b_16",
       .summary = "vision transformer, 12 layers of 768",
       .parameters = 86'567'656,
       .shape = kImageNet,
       .min_image_size = kVitPatch,
       .customary_batch = 32,
       .optimizer = "adamw",
       .make = MakeVitB16},
      BertEntry("bert_tiny", "masked language model, 2 layers of 128", 4'416'698, {2, 128, 2}),
      BertEntry("bert_base", "masked language model, 12 layers of 768", 109'514'298, {12, 768, 12}),
      BertEntry("bert_large", "masked language model, 24 layers of 1024", 335'174'458,
                {24, 1024, 16}),
      {.name = "gpt2",
       .summary = "causal language model, 12 layers of 768",
       .parameters = 124'439'808,
       .shape = {.seq_len = kGpt2Positions, .classes = 50257},
       .max_seq_len = kGpt2Positions,
       .customary_batch = 8,
       .optimizer = "adamw",
       .make = MakeGpt2},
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
