#include "tests/support/cli.h"

namespace autotune::testing {

using Verdicts = Cli;

TEST_F(Verdicts, AGainComesWithItsIntervalAndItsReason) {
  Script({{"rules", {{{"when", {{"layout", "channels_last"}}}, {"speed", 2}}}}});
  const std::string line =
      "--model toy --cpus 1 --global-batch 16 --precision fp32,bf16 --baseline batch_size=16";
  const json tuned = RunJson(line);
  EXPECT_EQ(tuned["best"]["config"]["layout"], "channels_last");
  EXPECT_EQ(tuned["speedup"], json::parse(R"({"ratio": 2, "interval": [2, 2]})"));
  EXPECT_THAT(tuned["reason"], HasSubstr("layout=channels_last (about"));
  for (const char* kind : {"no_gain", "global_batch_changed", "precision_changed", "poor_split",
                           "batchnorm_accumulation", "unconfirmed", "oversubscribed", "no_gpu"}) {
    EXPECT_EQ(Finding(tuned, kind), "") << kind;
  }
  EXPECT_NE(Finding(tuned, "synthetic_data"), "");

  const Finished text = Run(line);
  EXPECT_THAT(text.out, HasSubstr("2.00x the baseline (95%: 2.00x to 2.00x)"));
  EXPECT_THAT(text.out, HasSubstr("device: cpu"));
  EXPECT_THAT(text.out + text.err, Not(HasSubstr("\x1b")));
}

TEST_F(Verdicts, AnExactSplitThatFitsIsFoundAndBatchNormIsMentioned) {
  Script({{"bytes_per_sample", 1e7}});
  const json tuned = RunJson(
      "--model toy --cpus 1 --global-batch 96 --memory-limit 230MB --layout contiguous "
      "--allocator default");
  EXPECT_EQ(tuned["best"]["config"]["batch_size"], 16);
  EXPECT_EQ(tuned["best"]["config"]["accumulation"], 6);
  EXPECT_THAT(Finding(tuned, "batchnorm_accumulation"), HasSubstr("micro-batch of 16"));
  for (const json& started : Started()) {
    EXPECT_EQ(started["batch_size"].get<int>() * started["accumulation"].get<int>(), 96);
  }
}

TEST_F(Verdicts, APrimeTotalIsToldTheNearestThatSplit) {
  Script({});
  EXPECT_THAT(Finding(RunJson("--model toy --global-batch 97 --max-probes 2"), "poor_split"),
              HasSubstr("96 or 104"));
}

TEST_F(Verdicts, AWinnerThatLearnsSomethingElseSaysSoAndTheBestThatDoesNotIsShown) {
  Script({{"rules",
           {{{"when", {{"precision", "bf16"}}}, {"speed", 2}},
            {{"when", {{"layout", "channels_last"}}}, {"speed", 1.5}}}}});
  const json tuned = RunJson(
      "--model toy --cpus 1 --batch-size 4,16 --precision fp32,bf16 --allocator default "
      "--baseline batch_size=4");
  EXPECT_THAT(Finding(tuned, "global_batch_changed"), HasSubstr("from 4 to 16"));
  EXPECT_THAT(Finding(tuned, "precision_changed"), HasSubstr("from fp32 to bf16"));
  const json same = tuned["best_unchanged"]["config"];
  EXPECT_EQ(same["batch_size"], 4);
  EXPECT_EQ(same["precision"], "fp32");
  EXPECT_EQ(same["layout"], "channels_last");
}

TEST_F(Verdicts, ABaselineThatIsAlreadyBestIsKept) {
  Script(
      {{"sync_seconds", 5}, {"rules", {{{"when", {{"allocator", "retain"}}}, {"speed", 1.01}}}}});
  const json tuned = RunJson("--model toy --global-batch 32 --baseline batch_size=32,replicas=1");
  EXPECT_EQ(tuned["best"]["config"], tuned["baseline"]["config"]);
  EXPECT_TRUE(tuned["speedup"].is_null());
  EXPECT_THAT(Finding(tuned, "no_gain"), HasSubstr("Keep what you have"));
}

TEST_F(Verdicts, ThePlateauIsNamed) {
  Script({{"rules", {{{"when", {{"batch_size", 256}}}, {"speed", 0.9}}}}});
  const std::string line = "--model toy --cpus 1 --layout contiguous --allocator default ";
  EXPECT_THAT(Finding(RunJson(line + "--batch-size 64,256"), "plateau"),
              HasSubstr("batch_size=64"));
  EXPECT_EQ(Finding(RunJson(line + "--batch-size 4,64"), "plateau"), "");
}

TEST_F(Verdicts, AnAssumedBatchThatDoesNotFitIsFoundFromBelow) {
  Script({{"bytes_per_sample", 2e7}});
  const json tuned = RunJson("--model toy --cpus 1 --memory-limit 120MB --max-probes 6");
  EXPECT_EQ(tuned["probes"][0]["config"]["batch_size"], 1);
  EXPECT_EQ(tuned["baseline"]["config"]["batch_size"], 4);
  EXPECT_THAT(Finding(tuned, "baseline_reduced"), HasSubstr("customary 16"));
}

}  // namespace autotune::testing
