#include "tests/support/command_cli.h"

namespace autotune::testing {

class Exports : public CommandCli {
 protected:
  void TuneTwoReplicas() {
    folder_.Write("table.csv",
                  "batch_size,accumulation,replicas,threads,strategy,precision,workers,prefetch,"
                  "backend,bucket_mb,layout,step_seconds\n"
                  "16,3,2,1,replicated,bf16,2,4,gloo,8,channels_last,1\n");
    ASSERT_EQ(Run("--replay table.csv -o tuned.yaml").status, 0);
  }

  // What the Python code prints.
  std::string Ask(const std::string& code) const {
    const Finished run = Child({Python(), "-c", code}, environment_, folder_.path()).Wait();
    EXPECT_EQ(run.status, 0) << run.err;
    return run.out;
  }

  Words NotExpressed(const std::string& target) const {
    const json exported = RunJson("export tuned.yaml --to " + target + " -o " + target + ".out");
    Words settings;
    for (const json& entry : exported["not_expressed"]) settings.push_back(entry["setting"]);
    return settings;
  }
};

TEST_F(Exports, TransformersParserReadsIts) {
  TuneTwoReplicas();
  EXPECT_EQ(NotExpressed("transformers"),
            (Words{"replicas=2", "threads=1", "layout=channels_last"}));
  EXPECT_EQ(Ask(R"(
import json, transformers
fields = transformers.TrainingArguments
given = {**json.load(open("transformers.out")), "use_cpu": True}
fields.device = property(lambda self: __import__("torch").device("cpu"))  # Starts no process group.
(a,) = transformers.HfArgumentParser(fields).parse_dict(given)
print(a.per_device_train_batch_size, a.gradient_accumulation_steps, a.bf16, a.dataloader_num_workers,
      a.dataloader_prefetch_factor, a.ddp_backend, a.ddp_bucket_cap_mb))"),
            "16 3 True 2 4 gloo 8\n");
}

TEST_F(Exports, LightningsCliReadsIts) {
  TuneTwoReplicas();
  EXPECT_THAT(NotExpressed("lightning"), ::testing::IsSupersetOf({"batch_size=16", "workers=2"}));
  EXPECT_EQ(Ask(R"(
from lightning.pytorch import Trainer, cli
parser = cli.LightningArgumentParser()
parser.add_lightning_class_args(Trainer, "trainer")
t = Trainer(**parser.instantiate_classes(parser.parse_path("lightning.out"))["trainer"])
print(t.world_size, t.accumulate_grad_batches, t.precision, t.strategy.process_group_backend,
      t.strategy._ddp_kwargs["bucket_cap_mb"]))"),
            "2 3 bf16-mixed gloo 8\n");
}

TEST_F(Exports, TorchrunStartsTheReplicas) {
  TuneTwoReplicas();
  EXPECT_THAT(NotExpressed("torchrun"), ::testing::Contains("batch_size=16"));
  folder_.Write("rank.py",
                "import os\nopen(os.environ['RANK'], 'w').write(os.environ['OMP_NUM_THREADS'])");
  environment_["PATH"] = std::filesystem::path(Python()).parent_path().string() + ":/usr/bin:/bin";
  const Finished run =
      Child(Spaced("sh torchrun.out --local-addr 127.0.0.1 rank.py"), environment_, folder_.path())
          .Wait();
  EXPECT_EQ(folder_.Read("0") + folder_.Read("1"), "11") << run.err;
}

TEST_F(Exports, DeepspeedGetsAConsistentBatch) {
  TuneTwoReplicas();
  EXPECT_THAT(NotExpressed("deepspeed"), ::testing::IsSupersetOf({"bucket_mb=8", "replicas=2"}));
  EXPECT_EQ(json::parse(folder_.Read("deepspeed.out")), json::parse(R"({"train_batch_size": 96,
      "train_micro_batch_size_per_gpu": 16, "gradient_accumulation_steps": 3,
      "bf16": {"enabled": true}, "zero_optimization": {"stage": 0}})"));
}

TEST_F(Exports, AShellReadsTheVariablesBackUnchanged) {
  const std::string text = "$(touch ran) 'a\" `b`\n";
  Start({"-o", "tuned.yaml", "--keep", "kept", "--env", "T=" + text + "{batch_size}",
         "--batch-size", "16", "--threads", "1", "--", Python(), kScript, "--bs", "{batch_size=4}"})
      .Wait();
  EXPECT_EQ(NotExpressed("env"), Words{"batch_size=16"});
  EXPECT_EQ(
      Child({"sh", "-c", R"(. ./env.out; printf %s "$OMP_NUM_THREADS$T")"}, {}, folder_.path())
          .Wait()
          .out,
      "1" + text + "16");
  EXPECT_FALSE(folder_.Has("ran"));
  EXPECT_EQ(NotExpressed("torchrun"), Words{});
  ExpectRefused("export tuned.yaml --to env -o tuned.yaml", "would destroy the tuned file");
  ExpectRefused("export tuned.yaml --to lighting", "did you mean 'lightning'");
}

}  // namespace autotune::testing
