#include <gtest/gtest.h>
#include <torch/utils.h>

#include <fstream>

#include "models/catalog.h"
#include "tests/support/child.h"

namespace autotune::testing {

class Reference : public ::testing::TestWithParam<std::string> {};

TEST_P(Reference, TheSameWeightsGiveTheSameOutput) {
  const Folder folder;
  const Finished python =
      Child({Python(), SOURCE_DIR "/tests/models/reference.py", GetParam(), "."}, {}, folder.path())
          .Wait();
  ASSERT_EQ(python.status, 0) << python.err;
  std::ifstream file(folder.path() / "values.bin", std::ios::binary);
  std::vector<at::Tensor> theirs;
  for (const std::vector<int64_t> shape : nlohmann::json::parse(folder.Read("shapes.json"))) {
    const at::Tensor& tensor = theirs.emplace_back(at::empty(shape));
    file.read(static_cast<char*>(tensor.data_ptr()), static_cast<int64_t>(tensor.nbytes()));
  }

  const torch::NoGradGuard no_grad;
  const auto network = models::FindInCatalog(GetParam()).make({80, 9, 11, 3});
  network->eval();
  std::vector<at::Tensor> ours = network->parameters();
  for (const at::Tensor& buffer : network->buffers()) {
    if (buffer.is_floating_point()) ours.push_back(buffer);
  }
  ASSERT_EQ(ours.size() + 2, theirs.size());
  for (size_t i = 0; i < ours.size(); ++i) {
    ASSERT_EQ(ours[i].sizes(), theirs[i].sizes()) << i;
    ours[i].copy_(theirs[i]);
  }
  const at::Tensor& expected = theirs.back();
  const at::Tensor output =
      network->Logits(theirs[ours.size()].to(network->RandomBatch(1).inputs.dtype()));
  // Against how much the two samples' outputs differ, so that a dead network cannot pass.
  EXPECT_LT((output - expected).abs().max().item<double>(),
            1e-3 * (expected[0] - expected[1]).abs().max().item<double>());
}

INSTANTIATE_TEST_SUITE_P(Families, Reference,
                         ::testing::Values("alexnet", "vgg11", "resnet18", "simclr_resnet50",
                                           "inception_v3", "mobilenet_v2", "vit_b_16", "bert_tiny",
                                           "gpt2"),
                         [](const auto& info) { return info.param; });

TEST(Models, SimClrsLossRewardsViewsThatAgree) {
  torch::manual_seed(1);
  const auto network = models::FindInCatalog("simclr_resnet50").make({33, 0, 0, 2});
  models::Batch batch = network->RandomBatch(4);
  const auto unrelated = network->Loss(batch).item<double>();
  batch.more_inputs = {batch.inputs};
  EXPECT_LT(network->Loss(batch).item<double>(), 0.1 * unrelated);
}

}  // namespace autotune::testing
