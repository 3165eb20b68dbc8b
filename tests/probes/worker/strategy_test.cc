#include <gtest/gtest.h>
#include <torch/types.h>

#include <list>

#include "tests/support/child.h"

namespace autotune::testing {

using nlohmann::json;

// How far each rank's weights moved.
inline std::vector<at::Tensor> TrainRanks(json request) {
  const Folder folder;
  if (request.value("replicas", 1) > 1) request["rendezvous"] = (folder.path() / "meet").string();
  std::list<Child> ranks;
  for (int rank = 0; rank < request.value("replicas", 1); ++rank) {
    request["rank"] = rank;
    ranks.emplace_back(Words{BIN_DIR "/train_rank", request.dump()}, Variables{}, folder.path());
  }
  std::vector<at::Tensor> moves;
  for (Child& rank : ranks) {
    Finished run = rank.Wait();
    if (run.status != 0) throw std::runtime_error(request.dump() + '\n' + run.err);
    moves.push_back(torch::from_blob(run.out.data(), {std::ssize(run.out) / 4}).clone());
  }
  return moves;
}

// `split` is applied to a run of 12 samples a step, as 2 ranks x 3 micro-steps x 2 samples.
inline void ExpectSameAsOneProcess(json request, const std::vector<json>& splits,
                                   double tolerance) {
  request["batch_size"] = 12;
  const at::Tensor alone = TrainRanks(request).front();
  ASSERT_GT(alone.norm().item<double>(), 1e-3);
  request.update({{"batch_size", 2}, {"accumulation", 3}, {"replicas", 2}, {"bucket_mb", 1}});
  for (const json& split : splits) {
    json both = request;
    both.update(split);
    const std::vector<at::Tensor> ranks = TrainRanks(both);
    EXPECT_TRUE(ranks.front().equal(ranks.back())) << both;
    EXPECT_LT(((ranks.front() - alone).norm() / alone.norm()).item<double>(), tolerance) << both;
  }
}

inline std::vector<json> EveryStrategy() {
  return {
      {{"strategy", "replicated"}}, {{"strategy", "parameter_server"}}, {{"strategy", "sharded"}}};
}

TEST(Strategies, TwoRanksWithAccumulationMatchOneProcessUnderEveryOptimizer) {
  for (const char* optimizer : {"sgd", "adam", "adamw"}) {
    ExpectSameAsOneProcess({{"optimizer", optimizer}, {"learning_rate", 1e-3}}, EveryStrategy(),
                           1e-3);
  }
}

TEST(Strategies, MatchOneProcessOnConvolutionsInChannelsLast) {
  ExpectSameAsOneProcess(
      {{"model", "resnet18"}, {"image_size", 16}, {"classes", 5}, {"layout", "channels_last"}},
      EveryStrategy(), 1e-2);
}

TEST(Strategies, FusedUpdatesMatchTheLoopOfOneProcessInChannelsLast) {
  std::vector<json> splits = EveryStrategy();
  for (json& split : splits) split["fused"] = "on";
  ExpectSameAsOneProcess({{"model", "resnet18"},
                          {"image_size", 16},
                          {"classes", 5},
                          {"layout", "channels_last"},
                          {"fused", "off"}},
                         splits, 1e-2);
}

TEST(Strategies, MatchOneProcessWithTiedEmbeddings) {
  ExpectSameAsOneProcess(
      {{"model", "bert_tiny"}, {"seq_len", 8}, {"classes", 50}, {"learning_rate", 1e-2}},
      EveryStrategy(), 1e-3);
}

TEST(Strategies, MatchOneProcessUnderLossScaling) {
  ExpectSameAsOneProcess({{"precision", "fp16"}, {"image_size", 4}, {"learning_rate", 1e-2}},
                         EveryStrategy(), 5e-2);
}

TEST(Precision, AutocastChangesTheRoundingButFollowsTheUpdatedWeights) {
  json request = {{"image_size", 4}, {"batch_size", 64}, {"learning_rate", 0.3}};
  const at::Tensor exact = TrainRanks(request).front();
  request["precision"] = "bf16";
  const auto error = ((TrainRanks(request).front() - exact).norm() / exact.norm()).item<double>();
  EXPECT_GT(error, 1e-4);
  EXPECT_LT(error, 0.1);
}

}  // namespace autotune::testing
