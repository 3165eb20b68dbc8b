#include <csignal>

#include "tests/support/command_cli.h"

namespace autotune::testing {

using UsersCommand = CommandCli;

TEST_F(UsersCommand, TheBaselineRunsInTheEnvironmentAsItIsAndRivalsInTheirs) {
  const json tuned =
      Tune("--threads 1,2 --allocator retain --env BS={batch_size}", "--bs {batch_size=4}").Json();
  const std::vector<json> runs = Started();
  EXPECT_EQ(runs.front()["argv"], json({"--bs", "4"}));
  EXPECT_EQ(runs.front()["BS"], "4");
  EXPECT_FALSE(runs.front().contains("OMP_NUM_THREADS"));
  EXPECT_EQ(runs[1]["MALLOC_MMAP_MAX_"], "0");
  EXPECT_TRUE(runs[1].contains("OMP_NUM_THREADS"));
  EXPECT_EQ(tuned["confirmed"], true);
  EXPECT_GT(tuned["speedup"]["ratio"], 3);
  EXPECT_NE(Finding(tuned, "global_batch_changed"), "");
  EXPECT_EQ(Finding(tuned, "batch_mismatch") + Finding(tuned, "no_effect"), "");
}

TEST_F(UsersCommand, AValueStandsForArgumentsAndProbeArgumentsStayInProbes) {
  const Finished run = Start({"--map",       "fused:off=", "--map",        "fused:on=--speed 2",
                              "--set",       "rate=1.0",   "--probe-args", "--skip_eval=1",
                              "-o",          "t.yaml",     "--keep",       "kept",
                              "--allocator", "default",    "--",           Python(),
                              kScript,       "{fused}",    "{rate}",       "{epoch} $HOME"})
                           .Wait();
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(Unwrapped(run.out), HasSubstr("fused off -> on about"));
  EXPECT_THAT(run.out,
              Not(HasSubstr("the same training")));  // A knob of the user's may do anything.
  EXPECT_EQ(Started().front()["argv"], json({"1.0", "{epoch} $HOME", "--skip_eval=1"}));
  EXPECT_EQ(Run("run t.yaml -- more").status, 7);
  EXPECT_EQ(Started().back()["argv"], json({"--speed", "2", "1.0", "{epoch} $HOME", "more"}));
}

TEST_F(UsersCommand, AJobFileHoldsAllOfIt) {
  folder_.Write("job.yaml",
                "command: [sh, {batch_size=8}, \"{amp}\", 007]\nenv: {A: {workers=0}}\n"
                "map:\n  amp: {off: [], on: [--amp, a b]}\nprobe_args: [-x]\n");
  const json plan = RunJson("--job job.yaml --dry-run");
  EXPECT_EQ(plan["workload"]["command"], json({"sh", "{batch_size=8}", "{amp}", "007"}));
  EXPECT_EQ(plan["workload"]["map"]["amp"]["on"], json({"--amp", "a b"}));
  EXPECT_EQ(plan["baseline"]["amp"], "off");
  EXPECT_EQ(plan["baseline"]["workers"], 0);
}

TEST_F(UsersCommand, MistakesAreRefusedBeforeAnythingRuns) {
  ExpectRefused(Trainer() + "{batchsize}", "did you mean 'batch_size'");
  ExpectRefused("--workers 0,2" + Trainer(), "nothing passes workers");
  ExpectRefused("--set batchsize=2" + Trainer() + "{batch_size}", "did you mean 'batch_size'");
  ExpectRefused(Trainer() + "{batch_size=many}", "must be a whole number");
  ExpectRefused("--env 1=2" + Trainer(), "expected NAME=VALUE");
  ExpectRefused("--map amp" + Trainer(), "expected KNOB:VALUE=ARGUMENTS");
  ExpectRefused("--metric x" + Trainer(), "exactly one group");
  ExpectRefused("--model mlp" + Trainer(), "no meaning for a command");
  ExpectRefused(
      "--backend nccl --parameter-device cpu" + Trainer() + "{backend} {parameter_device}",
      "It is valid with");
  ExpectRefused("-- no-such-program", "cannot start 'no-such-program'");
  ExpectRefused("-- A=1 python", "No shell reads the command");
  EXPECT_TRUE(Started().empty());
}

TEST_F(UsersCommand, AnAccumulationPlaceholderHoldsTheGlobalBatchUnderTheMemoryLimit) {
  // Memory is flat to 16 and steep after it, so the baseline's 96 does not fit, and 20 just does.
  const json tuned =
      Tune("--memory-limit 350MB --threads 1 --allocator default",
           R"(--bs {batch_size=16} --accum {accumulation=6} --facts {"batch_norm_layers":1})")
          .Json();
  EXPECT_EQ(tuned["best"]["observed"]["global_batch"], 96);
  EXPECT_LE(tuned["best"]["memory_bytes"], 0.9 * 350e6);
  EXPECT_NE(Finding(tuned, "batchnorm_accumulation"), "");
  for (const json& probe : tuned["probes"]) EXPECT_EQ(probe["observed"]["global_batch"], 96);
}

TEST_F(UsersCommand, ACommandThatIgnoresItsBatchSizeGainsNothingAndIsNamed) {
  const json tuned =
      Tune("--batch-size 32,64 --threads 1 --allocator default", "--bs {batch_size=32} --do ignore")
          .Json();
  EXPECT_EQ(tuned["probes"][0]["samples_per_second"], tuned["probes"][1]["samples_per_second"]);
  EXPECT_EQ(tuned["best"]["config"]["batch_size"], 32);
  EXPECT_THAT(Finding(tuned, "batch_mismatch"), HasSubstr("ignores {batch_size}"));
  EXPECT_THAT(Finding(tuned, "no_gain"), HasSubstr("Keep what you have"));
}

TEST_F(UsersCommand, AConfigWhoseRealGlobalBatchBreaksTheLimitNeverWins) {
  const std::string flags = "--global-batch 64 --replicas 1,2 --threads 1 --allocator default";
  const json broken = Tune(flags, "--bs {batch_size=64} --ranks {replicas=1} --do divide").Json();
  EXPECT_EQ(broken["best"]["config"]["replicas"], 1);
  EXPECT_THAT(Finding(broken, "batch_mismatch"), HasSubstr("{batch_size*replicas}"));
  const json mended = Tune(flags, "--bs {global_batch=64} --ranks {replicas=1} --do divide").Json();
  EXPECT_EQ(mended["best"]["config"]["replicas"], 2);
  EXPECT_EQ(Finding(mended, "batch_mismatch"), "");
}

TEST_F(UsersCommand, OneReplicaIsKeptWhereTwoLoseToIt) {
  const json tuned =
      Tune("--replicas 1,2 --threads 1 --allocator default", "--ranks {replicas=2} --do contend")
          .Json();
  EXPECT_EQ(tuned["best"]["config"]["replicas"], 1);
  EXPECT_NE(Finding(tuned, "poor_scaling"), "");
}

TEST_F(UsersCommand, EqualConfigsTieThoughTheFirstStepsAreSlowAndTheHostSlowsDown) {
  const json tuned =
      Tune("--set idle=a,b,c --threads 1 --allocator default", "{idle=c} --do drift").Json();
  EXPECT_NEAR(tuned["probes"][0]["step_seconds"].get<double>(), 0.033, 1e-6);
  EXPECT_EQ(tuned["best"]["config"]["idle"], "c");
  EXPECT_TRUE(tuned["speedup"].is_null());
}

TEST_F(UsersCommand, RanksThatAreNoKnobStillCountInTheGlobalBatch) {
  const json tuned =
      Tune("--global-batch 64 --threads 1", "--bs {global_batch=64} --ranks 2 --do divide").Json();
  EXPECT_EQ(tuned["best"]["config"]["batch_size"], 32);
  EXPECT_EQ(tuned["best"]["config"]["replicas"], 2);
}

TEST_F(UsersCommand, TodaysRunTimeStandsOnlyBesideOneThatWasShownToDiffer) {
  const auto summary = [&](const std::string& speed) {
    return Unwrapped(Run("--fresh --keep kept -o t.yaml --threads 1 --allocator default --set s=" +
                         speed + Trainer() + R"(--speed {s=1} --facts {"run_steps":1000})")
                         .out);
  };
  EXPECT_THAT(summary("2"), ::testing::ContainsRegex("the run takes [0-9.]+ [a-z]+ instead of"));
  EXPECT_THAT(summary("1"), ::testing::ContainsRegex("the run takes [0-9.]+ [a-z]+\\."));
}

TEST_F(UsersCommand, AKnobWithoutEffectIsNamed) {
  EXPECT_THAT(Finding(Tune("--threads 2", "--do own_threads").Json(), "no_effect"),
              HasSubstr("threads=2 had no effect"));
  const json overridden = Tune("--threads 1 --allocator default --set j=0,1", "-j {j=0}").Json();
  EXPECT_EQ(overridden["probes"].size(), 2);
  EXPECT_EQ(Finding(overridden, "no_effect"), "");
}

TEST_F(UsersCommand, WorkersShareTheCpuBudgetUnlessTheyAreAskedForAndWait) {
  const std::string script = R"(-j {workers=0} --load 0.04 --facts {"input_cpu_share":0})";
  const json within = Tune("--cpus 1", script).Json();
  for (const json& probe : within["probes"]) EXPECT_EQ(probe["config"]["workers"], 0);
  EXPECT_THAT(Finding(within, "input_bound"), HasSubstr("--workers 0..8"));
  const json beyond = Tune("--cpus 1 --workers 0..8", script).Json();
  EXPECT_GE(beyond["best"]["config"]["workers"], 4);
  EXPECT_EQ(Finding(beyond, "input_bound"), "");
}

TEST_F(UsersCommand, TheSearchEndsAtTheSizeOfTheData) {
  const json tuned =
      Tune("", R"(--bs {batch_size=8} --facts {"dataset_size":40,"dataset":"FakeData"})").Json();
  for (const json& probe : tuned["probes"]) EXPECT_LE(probe["config"]["batch_size"], 40);
  EXPECT_NE(tuned["stopped"], "budget");
  EXPECT_NE(Finding(tuned, "synthetic_data"), "");
}

TEST_F(UsersCommand, ABadBaselineStopsAtOnceWithItsCause) {
  const std::map<std::string, std::string> causes{{"--do exit", "nothing was measured"},
                                                  {"--speed fast", "invalid float value"},
                                                  {"--do hang", "--startup-timeout"}};
  for (const auto& [arguments, cause] : causes) {
    const Finished run = Tune("--startup-timeout 3s", "--bs {batch_size=8} " + arguments);
    EXPECT_EQ(run.status, 1);
    EXPECT_EQ(run.Json()["probes"].size(), 1);
    EXPECT_THAT(Finding(run.Json(), "nothing_measured"), HasSubstr(cause));
    EXPECT_THAT(Finding(run.Json(), "nothing_measured"), HasSubstr("--bs 8"));
    EXPECT_FALSE(folder_.Has("tuned.yaml"));
  }
}

TEST_F(UsersCommand, WhenNothingFitsNoConfigIsWritten) {
  const Finished run = Tune("--memory-limit 50MB", "--bs {batch_size=8}");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(Finding(run.Json(), "nothing_fits"), HasSubstr("47.7 MiB"));
  EXPECT_FALSE(folder_.Has("tuned.yaml"));
}

TEST_F(UsersCommand, TheSearchGoesOnPastAHangOrALackOfMemory) {
  for (const auto& [fault, status] :
       {std::pair{"hang", "timeout"}, {"out_of_memory", "out_of_memory"}}) {
    const json tuned =
        Tune("--batch-size 4,8,16 --threads 1 --allocator default --startup-timeout 3s",
             std::string("--bs {batch_size=4} --above 8 --do ") + fault)
            .Json();
    EXPECT_EQ(tuned["best"]["config"]["batch_size"], 8);
    EXPECT_THAT(tuned["probes"].dump(), HasSubstr(status));
  }
}

TEST_F(UsersCommand, NoSignalLeavesAProcessBehind) {
  for (const int number : {SIGINT, SIGTERM, SIGKILL}) {
    folder_.Write(record_, "");
    Child tune = Start(Spaced("--keep kept" + Trainer() + "--do daemonise"));
    ASSERT_TRUE(Eventually([&] { return Started().size() == 2; }));
    tune.Signal(number);
    EXPECT_EQ(tune.Wait().status, number == SIGKILL ? 137 : 130);
    EXPECT_TRUE(Eventually([&] { return !AnyAlive(); })) << number;
  }
}

TEST_F(UsersCommand, ItSeesOnlyGpusThatWereGranted) {
  environment_["LD_LIBRARY_PATH"] = BIN_DIR "/stand_in";
  environment_["CUDA_VISIBLE_DEVICES"] = "6,GPU-40ab,3";
  Run("measure --keep kept --gpus 2 --replicas 1,2" + Trainer() + "--ranks {replicas}");
  Run("measure --keep kept --device cpu" + Trainer());
  std::vector<std::string> seen;
  for (const json& run : Started()) seen.push_back(run["CUDA_VISIBLE_DEVICES"]);
  EXPECT_EQ(seen, (Words{"6", "6,GPU-40ab", ""}));
}

TEST_F(UsersCommand, StoredProbesServeUntilTheScriptChanges) {
  folder_.Write("settings.yaml", "a");
  const auto stored = [&] {
    return Tune("--batch-size 8,16 --threads 1 --allocator default",
                "--bs {batch_size=8} settings.yaml")
        .Json()["probes"][1]
        .contains("stored");
  };
  EXPECT_FALSE(stored());
  EXPECT_TRUE(stored());
  folder_.Write("settings.yaml", "changed");
  EXPECT_FALSE(stored());
}

TEST_F(UsersCommand, AMetricIsReadOffAnyProgramsOutput) {
  // awk, like most programs, would hold its output back from a file.
  folder_.Write(
      "train.awk",
      R"(BEGIN { for (i = 0; ; i++) { printf "\033[1m%d ms/step\033[0m\n", i ? 100 + bs : 9000; system("sleep 0.02") } })");
  const json tuned =
      Start({"--json", "--metric", "^([0-9]+) ms/step$", "--metric-unit", "ms/step", "--batch-size",
             "50,100", "--threads", "1", "--allocator", "default", "--confirm-rounds", "3", "--",
             "awk", "-v", "bs={batch_size=50}", "-f", "train.awk"})
          .Wait()
          .Json();
  EXPECT_EQ(tuned["best"]["samples_per_second"], 500);
  EXPECT_NE(Finding(tuned, "samples_assumed"), "");
  EXPECT_EQ(
      RunJson("measure --metric ([0-9]+) -- echo total 12")["probes"][0]["samples_per_second"], 12);
  EXPECT_THAT(Run("measure --metric ([0-9]+) -- echo none").out, HasSubstr("matched --metric"));
}

}  // namespace autotune::testing
