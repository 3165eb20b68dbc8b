#include "tests/support/cli.h"

// With the real worker.
namespace autotune::testing {

using Training = Cli;

TEST_F(Training, TheMainJobEndsInAConfirmedConfigAndATunedFile) {
  const Finished run =
      Run("--model mlp --gpus 2 --max-probes 4 --confirm-rounds 3 -o out.yaml --json");
  ASSERT_EQ(run.status, 0) << run.err;
  const json tuned = run.Json();
  const json& best = tuned["best"];
  EXPECT_EQ(tuned["confirmed"], true);
  EXPECT_EQ(tuned["baseline"]["status"], "ok");
  EXPECT_GT(best["memory_bytes"], 10 << 20);
  EXPECT_NEAR(best["samples_per_second"].get<double>() * best["step_seconds"].get<double>(),
              best["config"]["batch_size"].get<double>() * best["config"]["replicas"].get<double>(),
              0.5);
  EXPECT_THAT(folder_.Read("out.yaml"), HasSubstr("config:\n  batch_size: "));
}

TEST_F(Training, EveryStrategyReportsTheWholeGlobalBatchAndItsPhases) {
  const json probes = RunJson(
      "measure --model mlp --replicas 2 --batch-size 4 --accumulation 64 "
      "--strategy replicated,sharded,parameter_server")["probes"];
  ASSERT_EQ(probes.size(), 3);
  for (const json& probe : probes) {
    ASSERT_EQ(probe["status"], "ok") << probe;
    EXPECT_NEAR(probe["samples_per_second"].get<double>() * probe["step_seconds"].get<double>(),
                512, 0.1);
    EXPECT_GT(probe["sync_seconds"], 0);
    EXPECT_GT(probe["update_seconds"], 0);
  }
}

TEST_F(Training, ShardingSavesTheMemoryOfAnOptimizer) {
  // 50 million weights, so Adam's state is 400 MB.
  const json probes = RunJson(
      "measure --model mlp --image-size 256 --optimizer adam --replicas 2 "
      "--batch-size 2 --strategy replicated,sharded")["probes"];
  EXPECT_GT(probes[0]["memory_bytes"].get<double>() - probes[1]["memory_bytes"].get<double>(), 4e8);
}

TEST_F(Training, AMemoryLimitHoldsOnTheCpu) {
  const json probe =
      RunJson("measure --model resnet18 --batch-size 256 --memory-limit 600MiB")["probes"][0];
  EXPECT_EQ(probe["status"], "out_of_memory");
  EXPECT_LT(probe["memory_bytes"], 1200 << 20);  // Unchecked, it would take 6 GiB.
}

TEST_F(Training, ModelsListsTheWorkersCatalog) {
  EXPECT_THAT(Run("models").out, ::testing::ContainsRegex("vgg16 .* 138,357,544"));
  ExpectRefused("--model vgg16 --image-size 16", "from 32 to");
  ExpectRefused("--model bert_tiny --seq-len 513", "from 1 to 512");
}

}  // namespace autotune::testing
