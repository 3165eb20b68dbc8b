#include "tests/support/command_cli.h"

namespace autotune::testing {

// Each test plants a fault in a job that was tuned while it was healthy.
class Checks : public CommandCli {
 protected:
  void TuneCommand(const std::string& arguments = "") {
    ASSERT_EQ(Tune("--max-probes 1", "--bs {batch_size=16} " + arguments).status, 0);
  }
  void TuneToy(const std::string& flags) {
    ASSERT_EQ(Run("--model toy --batch-size 16 --max-probes 1 -o tuned.yaml " + flags).status, 0);
  }
  void WithGpus(const std::string& state) {
    environment_["LD_LIBRARY_PATH"] = BIN_DIR "/stand_in";
    environment_["CUDA_VISIBLE_DEVICES"] = "0,1";
    environment_["STAND_IN_GPU"] = state;
  }
  void Edit(const std::string& from, const std::string& to) const {
    std::string text = folder_.Read("tuned.yaml");
    folder_.Write("tuned.yaml", text.replace(text.find(from), from.size(), to));
  }

  // Runs the checks, and gives the names of those that failed.
  Words Failed(const std::string& flags = "", const Words& prefix = {}) {
    const Finished run =
        Start(Spaced("check --json --soak 0.5s " +
                     (flags.starts_with("--model") ? "" : std::string("tuned.yaml ")) + flags),
              prefix)
            .Wait();
    document_ = run.Json();
    Words failed;
    for (const json& check : document_["checks"]) {
      if (check["status"] == "fail") failed.push_back(check["name"]);
    }
    EXPECT_EQ(run.status, failed.empty() ? 0 : 1);
    EXPECT_EQ(document_["passed"], failed.empty());
    return failed;
  }
  // "status: message" of the last run.
  std::string Said(const std::string& name) const {
    const json& check = *std::ranges::find_if(document_["checks"],
                                              [&](const json& c) { return c["name"] == name; });
    return check["status"].get<std::string>() + ": " + check["message"].get<std::string>();
  }

  json document_;
};

using ::testing::AllOf;
using ::testing::StartsWith;

TEST_F(Checks, AHealthyJobPassesAndWhatDidNotRunSaysSkipped) {
  TuneCommand();
  EXPECT_EQ(Failed(), Words{});
  EXPECT_EQ(document_["checks"].size(), 11);
  for (const char* name : {"config", "memory", "loss", "throughput"})
    EXPECT_THAT(Said(name), StartsWith("pass"));
  for (const char* name : {"collectives", "shared_memory", "disk", "duration", "gpu_health"}) {
    EXPECT_THAT(Said(name), StartsWith("skipped"));
  }
  EXPECT_THAT(Said("memory"), HasSubstr("Evaluation was seen, and checkpointing was not seen"));
  EXPECT_THAT(Run("check tuned.yaml --soak 0.1s").out, HasSubstr("Passed."));
  ExpectRefused("check tuned.yaml --batch-size 8,16", "one value");
  ExpectRefused("check --model mlp --time-limit 1h", "needs --steps");
  EXPECT_EQ(Failed("--time-limit 1h"), Words{});
  EXPECT_THAT(Said("duration"), StartsWith("warn: Not checked: give --steps"));
  Edit("device: cpu", "device: cuda");
  EXPECT_EQ(Failed(), Words{"hardware"});
}

TEST_F(Checks, HardwareNeverFallsBackAndNoticesChanges) {
  Script({{"gpus", 2}});
  WithGpus("");
  TuneToy("--gpus 2 --replicas 2");
  EXPECT_EQ(Failed(), Words{});
  EXPECT_THAT(Said("gpu_health"), StartsWith("pass"));
  Script({{"gpus", 2}, {"torch", "2.99.0"}});
  EXPECT_EQ(Failed(), Words{});
  EXPECT_THAT(Said("hardware"), ::testing::AllOf(StartsWith("warn"), HasSubstr("2.99.0")));
  Edit("Stand-in GPU", "Another GPU");
  EXPECT_EQ(Failed(), Words{"hardware"});
  environment_["CUDA_VISIBLE_DEVICES"] = "";
  EXPECT_EQ(Failed(), Words{"hardware"});
  EXPECT_THAT(Said("memory"), StartsWith("skipped"));
  EXPECT_EQ(Failed("--model toy --gpus 1"), Words{"hardware"});
}

TEST_F(Checks, ConfigHoldsThreadsAgainstTheCpusReallyGranted) {
  Script({});
  TuneToy("--threads 2 --replicas 1");
  environment_["SLURM_CPUS_ON_NODE"] = "1";
  EXPECT_EQ(Failed("--threads 3"), Words{"config"});
  EXPECT_THAT(Said("config"), HasSubstr("on 1 CPU"));
  EXPECT_EQ(Failed("--model toy --backend nccl --parameter-device cpu"), Words{"config"});
}

TEST_F(Checks, MemoryNeedsHeadroomAndMustNotGrow) {
  TuneCommand();
  EXPECT_EQ(Failed("--memory-limit 104MB"), Words{"memory"});
  EXPECT_THAT(Said("memory"), HasSubstr("headroom"));
  EXPECT_EQ(Failed("-- --do out_of_memory"), Words{"memory"});
  EXPECT_EQ(Failed("-- --do leak"), Words{"memory"});
  EXPECT_THAT(Said("memory"), HasSubstr("would run out after"));
  EXPECT_EQ(Failed("--steps 1 -- --do leak"), Words{});
  EXPECT_EQ(Failed("-- --do settle"), Words{});
}

TEST_F(Checks, ALossThatTurnsNanAfterThirtyStepsIsSeen) {
  TuneCommand();
  EXPECT_EQ(Failed("-- --do nan"), Words{"loss"});
  EXPECT_NE(Finding(document_, "non_finite"), "");
}

TEST_F(Checks, ReducedPrecisionMustAgreeWithFp32) {
  EXPECT_EQ(Failed("--model mlp --precision bf16 --batch-size 4"), Words{});
  EXPECT_THAT(Said("loss"), ::testing::ContainsRegex("2\\.[0-9]+ in bf16 and 2\\.[0-9]+ in fp32"));
  TuneCommand();
  EXPECT_EQ(Failed(R"(-- --facts {"first_loss":3,"fp32_loss":2})"), Words{"loss"});
}

TEST_F(Checks, ThroughputFailsOnlyWhenFarTooSlowTwice) {
  TuneCommand();
  EXPECT_EQ(Failed("-- --speed 0.5"), Words{"throughput"});
  for (const std::string speed : {"0.85", "0.78", "0.7"}) {
    EXPECT_EQ(Failed("-- --speed " + speed), Words{});
    EXPECT_THAT(Said("throughput"), StartsWith("warn")) << speed;
  }
  EXPECT_EQ(Failed("--keep kept -- --do slow_once"), Words{});
  EXPECT_THAT(Said("throughput"), AllOf(StartsWith("warn"), HasSubstr("may have been noise")));
  std::filesystem::remove(folder_.path() / "kept/was_slow");
  EXPECT_EQ(Failed("--keep kept -- --do dip_once"), Words{});
  EXPECT_THAT(Said("throughput"), AllOf(StartsWith("pass"), HasSubstr("may have been noise")));
  EXPECT_EQ(Failed("-- --do sag"), Words{});
  EXPECT_THAT(Said("throughput"), HasSubstr("sagged"));
  EXPECT_EQ(Failed("-- --speed fast"), Words{"throughput"});
}

TEST_F(Checks, CollectivesNameAnAbsentOrSlowRank) {
  const std::string job = "--model mlp --replicas 2 --threads 1 --batch-size 4";
  EXPECT_THAT(Failed(job), ::testing::IsSubsetOf({"config", "collectives"}));
  EXPECT_THAT(Said("collectives"), HasSubstr("2 ranks summed 16.0 MiB correctly"));
  const auto worker = folder_.Write(
      "worker", "#!/bin/sh\ncase $1 in *'\"rank\":1'*) exec sleep 600;; esac\nexec " BIN_DIR
                "/autotune-probe \"$@\"\n");
  std::filesystem::permissions(worker, std::filesystem::perms::owner_all);
  environment_["AUTOTUNE_WORKER"] = worker;
  EXPECT_EQ(Failed(job + " --probe-timeout 1s"), Words{"collectives"});
  EXPECT_THAT(Said("collectives"), HasSubstr("waiting for rank 1"));
  Script({{"rules", {{{"when", {{"rank", 1}}}, {"speed", 0.25}}}}});
  EXPECT_EQ(Failed("--model toy --replicas 2"), Words{"collectives"});
  EXPECT_THAT(Said("collectives"), HasSubstr("Rank 1 computes 4.0 times as long"));
}

TEST_F(Checks, SharedMemoryMustHoldTheBatchesInFlight) {
  TuneCommand("-j 1");
  EXPECT_EQ(Failed(R"(-- --facts {"batch_bytes":1000})"), Words{});
  EXPECT_THAT(Said("shared_memory"), StartsWith("pass"));
  EXPECT_EQ(Failed(R"(-- --facts {"batch_bytes":1e15})"), Words{"shared_memory"});
}

TEST_F(Checks, TheDiskBehindALinkGetsTheTestWrite) {
  Script({});
  TuneToy("");
  const std::filesystem::path small = folder_.Write("small/x", "").parent_path();
  std::filesystem::create_directory_symlink(small, folder_.path() / "out");
  EXPECT_EQ(Failed("--checkpoint-dir out/run --checkpoint-size 1MiB"), Words{});
  EXPECT_FALSE(folder_.Has("out/run"));
  EXPECT_EQ(Failed("--checkpoint-dir out --checkpoint-size 900TiB"), Words{"disk"});
  EXPECT_EQ(Failed("--checkpoint-dir out/run",
                   {BWRAP, "--dev-bind", "/", "/", "--size", "4096", "--tmpfs", small}),
            Words{"disk"});
  EXPECT_THAT(Said("disk"), HasSubstr("No space left"));
  std::filesystem::remove_all(small);
  EXPECT_EQ(Failed("--checkpoint-dir out"), Words{"disk"});
}

TEST_F(Checks, TheForecastIsHeldAgainstTheLimitOrSlurms) {
  TuneCommand();  // 17 ms a step of 16.
  const std::string length = "--samples 1600000 --epochs 10";
  EXPECT_EQ(Failed(length + " --time-limit 1-00:00:00"), Words{});
  EXPECT_NEAR(document_["run_seconds"].get<double>(), 17000, 60);
  EXPECT_EQ(Failed(length + " --time-limit 17000"), Words{});
  EXPECT_THAT(Said("duration"), StartsWith("warn"));
  EXPECT_EQ(Failed(length + " --time-limit 4h"), Words{"duration"});
  environment_["SLURM_JOB_END_TIME"] = std::to_string(std::time(nullptr) + 3600);
  EXPECT_EQ(Failed(length), Words{"duration"});
  environment_.erase("SLURM_JOB_END_TIME");
  std::filesystem::permissions(folder_.Write("bin/squeue", "#!/bin/sh\necho 1-02:00:00\n"),
                               std::filesystem::perms::owner_all);
  environment_.insert(
      {{"SLURM_JOB_ID", "7"}, {"PATH", (folder_.path() / "bin:/usr/bin:/bin").string()}});
  EXPECT_EQ(Failed(length), Words{});
  EXPECT_THAT(Said("duration"), HasSubstr("26.0 h left"));
}

TEST_F(Checks, GpuHealthComesFromNvml) {
  Script({{"gpus", 2}});
  for (const auto& [state, said] : {std::pair{"ecc", "fail: GPU 0 has had 3 uncorrected"},
                                    {"tenant", "fail: GPU 0 has 1 other tenant"},
                                    {"hot", "warn: GPU 0 is throttled by heat"},
                                    {"capped", "pass"}}) {
    WithGpus(state);
    Failed("--model toy --gpus 1");
    EXPECT_THAT(Said("gpu_health"), StartsWith(said));
  }
}

}  // namespace autotune::testing
