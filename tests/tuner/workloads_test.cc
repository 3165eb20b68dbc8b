#include "tests/support/cli.h"

// With the real worker, on the user's files.
namespace autotune::testing {

class Workloads : public Cli {
 protected:
  void Make(const std::string& script) const {
    const Finished made =
        Child({Python(), SOURCE_DIR "/tests/" + script}, {}, folder_.path()).Wait();
    ASSERT_EQ(made.status, 0) << made.err;
  }
};

TEST_F(Workloads, RealImagesAreTunedUnderOneCpuBudgetAndShownBesideSynthetic) {
  Make("probes/worker/make_images.py");
  const json tuned = RunJson(
      "--model mlp --data data --batch-size 8 --replicas 1 --allocator default --max-probes 3 "
      "--confirm-rounds 3");
  EXPECT_EQ(tuned["workload"]["classes"], 2);
  for (const json& probe : tuned["probes"]) {
    const json& config = probe["config"];
    EXPECT_LE(config["threads"].get<int>() + config["workers"].get<int>(),
              tuned["hardware"]["cpus"]);
    EXPECT_GT(probe["input_seconds"], 0);
  }
  EXPECT_EQ(tuned["synthetic"]["input_seconds"], 0);
  EXPECT_EQ(Finding(tuned, "synthetic_data"), "");
  for (const char* name : {"cut.jpg", "empty.png", "notes.txt"}) {
    EXPECT_THAT(Finding(tuned, "skipped_files"), HasSubstr(name));
  }
  ExpectRefused("--model mlp --data expected", "a folder for each class");
  ExpectRefused("--model mlp --data absent", "No such file");
  ExpectRefused("--model bert_tiny --data data", "bert_tiny does not take");
}

TEST_F(Workloads, TorchScriptTrainsWithEveryKnobAndOtherFilesAreRecognised) {
  Make("tuner/make_model_files.py");
  Make("probes/worker/make_images.py");
  for (const char* job :
       {"net.pt --input 3x8x8 --layout channels_last --data data --precision bf16",
        "tagger.pt --input 7:int64:50 --input 7 --replicas 2 --strategy replicated,sharded"}) {
    const json measured = RunJson(
        std::string("measure --accumulation 2 --batch-size 4 --threads 1 --model-file ") + job);
    EXPECT_EQ(measured["workload"]["loss"], "cross_entropy");
    for (const json& probe : measured["probes"]) EXPECT_EQ(probe["status"], "ok") << probe;
  }
  for (const std::string loss : {"mse", "bce", "output"}) {
    EXPECT_EQ(Run("check --soak 0.1s --threads 1 --model-file net.pt --input 3x8x8 --loss " + loss)
                  .status,
              0);
  }
  EXPECT_EQ(RunJson("--model-file net.pt --input 3x8x8 --dry-run")["space"]["layout"].size(), 2);

  folder_.Write("net.onnx", "\x08\x07\x12\x07pytorch");
  folder_.Write("cut.pt", folder_.Read("net.pt").substr(0, 20));
  const std::map<std::string, std::string> kinds{
      {"weights.pt", "is a state dict"}, {"pickled.pt", "is a pickled module"},
      {"exported.pt2", "is a .pt2"},     {"net.onnx", "is an ONNX file"},
      {"cut.pt", "cut short"},           {"frozen.pt", "save it unfrozen"},
      {"absent.pt", "cannot read"},      {"tagger.pt", "missing value for argument 'mask'"}};
  for (const auto& [file, cause] : kinds)
    ExpectRefused("--input 3x8x8 --model-file " + file, cause);
  ExpectRefused("--model-file net.pt", "needs --input");
  ExpectRefused("--model-file net.pt --input 1x8x8", "to have 3 channels");
  ExpectRefused("--model-file net.pt --input Nx3x8x8", "without the batch");
}

TEST_F(Workloads, SeveralModelsGetAConfigEachAndResultsKnowsThem) {
  const std::string flags =
      " --image-size 16 --seq-len 8 --classes 9 --batch-size 4 --max-probes 1 --confirm-rounds 3";
  ExpectRefused("--model mlp,alexnt --dry-run", "did you mean 'alexnet'");
  ExpectRefused("--model mlp,alexnet --seq-len 8", "none of these models");
  const json tunes = RunJson("--model mlp,bert_tiny -o out --csv summary.csv" + flags)["tunes"];
  ASSERT_EQ(tunes.size(), 2);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.path() / "out"), {}), 2);
  EXPECT_THAT(folder_.Read("summary.csv"), HasSubstr("\nbert_tiny,batch_size=4 "));
  EXPECT_EQ(RunJson("results")["results"].size(), 2);
  EXPECT_EQ(RunJson("results --model mlp")["best"],
            json::parse(tunes[0]["best"].dump(),
                        [](int, auto, json& item) { return item != "assumed"; }));
}

using Results = Cli;

TEST_F(Results, OtherVersionsAndOtherHardwareAreNeverCurrent) {
  Script({});
  Run("--model toy --max-probes 2 --cpus 1");
  EXPECT_THAT(Run("results --model toy").out, HasSubstr("Best for toy"));
  Script({{"torch", "2.99.0"}});
  const Finished run = Run("results --model toy --json");
  EXPECT_EQ(run.status, 1);
  EXPECT_TRUE(run.Json()["best"].is_null());
  EXPECT_EQ(run.Json()["results"][0]["standing"], "other versions");

  Script({{"gpus", 1}});
  const Variables without_gpu = environment_;
  environment_["LD_LIBRARY_PATH"] = BIN_DIR "/stand_in";
  environment_["CUDA_VISIBLE_DEVICES"] = "0";
  Run("--model toy --max-probes 2 --store gpu");
  EXPECT_EQ(RunJson("results --store gpu")["results"][0]["standing"], "current");
  environment_ = without_gpu;
  EXPECT_EQ(RunJson("results --store gpu")["results"][0]["standing"], "other hardware");
  EXPECT_EQ(
      RunJson("results --store " SOURCE_DIR "/tests/fixtures/format1/store")["results"].size(), 1);
}

}  // namespace autotune::testing
