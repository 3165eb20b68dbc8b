#include "tests/support/cli.h"

namespace autotune::testing {

class TfCnnFlags : public Cli {
 protected:
  void WithGpus() {
    Script({{"gpus", 8}});
    environment_["LD_LIBRARY_PATH"] = BIN_DIR "/stand_in";
    environment_.erase("CUDA_VISIBLE_DEVICES");
  }
  json ConfigOf(const std::string& flags) const {
    return RunJson("measure --model=toy " + flags)["probes"][0]["config"];
  }
};

TEST_F(TfCnnFlags, TheTwoValidMixesPasteIn) {
  WithGpus();
  const json replicated = ConfigOf(
      "--local_parameter_device=gpu --num_gpus=2 --batch_size=64 --variable_update=replicated "
      "--all_reduce_spec=nccl --use_fp16 --data_format=NHWC --num_intra_threads=1 "
      "--num_inter_threads 2");
  EXPECT_EQ(replicated,
            json::parse(R"({"batch_size": 64, "accumulation": 1, "replicas": 2, "threads": 1,
      "interop_threads": 2, "strategy": "replicated", "parameter_device": "gpu", "backend": "nccl",
      "bucket_mb": 25, "precision": "fp16", "layout": "channels_last", "fused": "on"})"));
  const json served = ConfigOf(
      "--local_parameter_device=cpu --num_gpus=4 --variable_update=parameter_server "
      "--all_reduce_spec= --nouse_fp16 --num_intra_threads=0");
  EXPECT_EQ(served["replicas"], 4);
  EXPECT_EQ(served["backend"], "gloo");
  EXPECT_EQ(served["precision"], "fp32");
}

TEST_F(TfCnnFlags, ContradictionsAndFlagsWithoutACounterpartAreNamed) {
  ExpectRefused(
      "measure --model=vgg16 --local_parameter_device=cpu --num_gpus=2 "
      "--variable_update=replicated --all_reduce_spec=nccl",
      "--local_parameter_device=cpu --variable_update=parameter_server --all_reduce_spec=''");
  ExpectRefused("measure --model=vgg16 --xla", "--xla of tf_cnn_benchmarks has no counterpart");
  ExpectRefused("measure --model=vgg16 --variable_update=independent",
                "independent has no counterpart");
  ExpectRefused("measure --model=vgg16 --agg_small_grads_max_bytes=1",
                "'--agg_small_grads_max_bytes'");
  const json plan = RunJson(
      "measure --model=inception3 --device=cpu --optimizer=momentum --num_batches=100 --dry-run");
  EXPECT_EQ(plan["workload"]["model"], "inception_v3");
  EXPECT_THAT(Finding(plan, "no_counterpart"), HasSubstr("--num_batches"));
}

TEST_F(TfCnnFlags, AnExportPastesBackAsTheSameConfig) {
  WithGpus();
  for (const std::string mix :
       {"--strategy replicated --precision fp16",
        "--strategy parameter_server --parameter-device cpu --precision fp32"}) {
    const json best =
        RunJson("--model toy --gpus 2 --replicas 2 --bucket-mb 25 --max-probes 3 -o t.yaml " +
                mix)["best"]["config"];
    const json exported = RunJson("export t.yaml --to tf_cnn_benchmarks");
    EXPECT_EQ(ConfigOf(Unwrapped(exported["text"])), best);
    EXPECT_THAT(exported["not_expressed"].dump(), HasSubstr("model=toy"));
  }
}

}  // namespace autotune::testing
