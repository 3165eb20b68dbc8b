#include "models/catalog.h"

#include <gtest/gtest.h>

namespace autotune::testing {

TEST(Models, HaveTheParameterCountsOfTorchvisionAndTransformers) {
  const std::map<std::string, int64_t> published{
      {"vgg16", 138'357'544},      {"resnet18", 11'689'512}, {"resnet50", 25'557'032},
      {"mobilenet_v2", 3'504'872}, {"bert_tiny", 4'416'698}, {"bert_base", 109'514'298}};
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
    const auto network = entry.make({.image_size = 33, .seq_len = 5, .classes = 7});
    const models::Batch batch = network->RandomBatch(2);
    EXPECT_EQ(network->Logits(batch.inputs).size(-1), 7) << entry.name;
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
