#include "models/catalog.h"

#include <gtest/gtest.h>

namespace autotune::testing {

TEST(Models, HaveTheParameterCountsOfTorchvisionAndTransformers) {
  const std::map<std::string, int64_t> published{
      {"vgg16", 138'357'544},      {"resnet18", 11'689'512},     {"resnet50", 25'557'032},
      {"mobilenet_v2", 3'504'872}, {"bert_tiny", 4'416'698},     {"bert_base", 109'514'298},
      {"alexnet", 61'100'840},     {"vgg11", 132'863'336},       {"vgg19", 143'667'240},
      {"resnet152", 60'192'808},   {"inception_v3", 23'834'568}, {"vit_b_16", 86'567'656},
      {"bert_large", 335'174'458}, {"gpt2", 124'439'808}};
  for (const auto& [name, count] : published)
    EXPECT_EQ(models::FindInCatalog(name).parameters, count);
  for (const models::CatalogEntry& entry : models::Catalog()) {
    int64_t count = 0;
    for (const at::Tensor& parameter : entry.make(entry.shape)->parameters())
      count += parameter.numel();
    EXPECT_EQ(count, entry.parameters) << entry.name;
  }
}

TEST(Models, EveryParameterGetsAFiniteGradientAtOtherSizes) {
  for (const models::CatalogEntry& entry : models::Catalog()) {
    const auto network = entry.make({std::max<int64_t>(33, entry.min_image_size), 5, 7, 3});
    const models::Batch batch = network->RandomBatch(2);
    EXPECT_EQ(network->Logits(batch.inputs).size(-1), entry.shape.classes > 0 ? 7 : 128)
        << entry.name;
    network->Loss(batch).backward();
    for (const auto& parameter : network->named_parameters()) {
      const at::Tensor& gradient = parameter.value().grad();
      ASSERT_TRUE(gradient.defined()) << entry.name << ' ' << parameter.key();
      EXPECT_TRUE(std::isfinite(gradient.sum().item<double>()))
          << entry.name << ' ' << parameter.key();
    }
  }
}

}  // namespace autotune::testing
