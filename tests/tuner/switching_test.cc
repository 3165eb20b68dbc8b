#include <set>

#include "probes/workloads/model/worker_binding.h"
#include "tests/support/cli.h"

namespace autotune::testing {

// Several trials in one start of the worker.
class Switching : public Cli {
 protected:
  size_t Processes() const {
    std::set<json> pids;
    for (const json& trial : Started()) pids.insert(trial["pid"]);
    return pids.size();
  }

  json Measure(json script, const std::string& flags) {
    folder_.Write("record", "");
    script["start_ms"] = 500;
    Script(script);
    return RunJson("measure --model toy " + flags)["probes"];
  }
};

TEST_F(Switching, AllRanksTakeEachConfigInOneStartAndNoStepCountsForAnother) {
  const json probes = Measure({}, "--replicas 2 --threads 1 --batch-size 32,64,16");
  EXPECT_EQ(Processes(), 2 + 1);  // The scaling table needs a start with one replica.
  for (const json& probe : probes) {
    const double batch = probe["config"]["batch_size"];
    EXPECT_NEAR(probe["samples_per_second"], 2 * batch / (0.01 * (batch + 2)), 0.01);
  }
  ASSERT_EQ(probes.size(), 3);
  EXPECT_FALSE(probes[0].contains("spared_seconds"));
  EXPECT_GT(probes[1]["spared_seconds"], 0);
  EXPECT_FALSE(AnyAlive());
}

TEST_F(Switching, AKnobOfTheProcessARepeatAndAnOldWorkerEachGetANewStart) {
  Measure({}, "--batch-size 16 --allocator default,retain");
  EXPECT_EQ(Processes(), 2);
  Measure({}, "--batch-size 16 --rounds 3");
  EXPECT_EQ(Processes(), 3);
  EXPECT_EQ(Measure({{"version", 1}}, "--batch-size 16,32").size(), 2);
  EXPECT_EQ(Processes(), 2);
}

TEST_F(Switching, AFailureIsBelievedOnlyOfAFreshProcess) {
  const json tired = {{"when", {{"trial", 1}}}, {"do", "crash"}};
  EXPECT_EQ(Measure({{"rules", {tired}}}, "--batch-size 16,32")[1]["status"], "ok");
  const json broken = {{"when", {{"batch_size", 32}}}, {"do", "out_of_memory"}};
  const json probes = Measure({{"rules", {broken}}}, "--batch-size 16,32,8");
  EXPECT_EQ(probes[1]["status"], "out_of_memory");
  EXPECT_EQ(probes[2]["status"], "ok");
}

TEST_F(Switching, EveryRunOfAConfirmationHasAProcessOfItsOwn) {
  Script({{"start_ms", 200}});
  const json tuned =
      RunJson("--model toy --cpus 1 --allocator default --max-probes 4 --confirm-rounds 3");
  const std::vector<json> trials = Started();
  ASSERT_EQ(trials.size(), 4 + tuned["confirmation"].size());
  EXPECT_EQ(trials[3]["trial"], 3);
  EXPECT_EQ(Processes(), 1 + tuned["confirmation"].size());
}

TEST(Hurry, ATrialThatIsShortOfTimeEndsWithItsFirstFigure) {
  WorkerJob job;
  job.worker.program = {{BIN_DIR "/scripted_worker"}, {{"SCRIPT", R"({"sleep_ms": 400})"}}};
  Trial trial{{{knob::kBatchSize, 8}}, Purpose::kConfirm};
  const Measurement unhurried = *StartWorker(job, {})->Run(trial);
  trial.seconds_wanted = 0;
  const Measurement hurried = *StartWorker(job, {})->Run(trial);
  ASSERT_TRUE(hurried.ok()) << hurried.message;
  EXPECT_LT(hurried.steps_seen, unhurried.steps_seen);
  EXPECT_DOUBLE_EQ(hurried.samples_per_second, unhurried.samples_per_second);
}

TEST_F(Switching, TheRealWorkersPeakIsEachTrialsOwn) {
  const auto counting = folder_.Write(
      "worker", "#!/bin/sh\necho >> starts\nexec " BIN_DIR "/autotune-probe \"$@\"\n");
  std::filesystem::permissions(counting, std::filesystem::perms::owner_all);
  environment_["AUTOTUNE_WORKER"] = counting;
  const std::string job = "measure --model mobilenet_v2 --image-size 64 --threads 1 --batch-size ";
  const json probes = RunJson(job + "96,4")["probes"];
  EXPECT_EQ(folder_.Read("starts").size(), 2);  // One to describe itself, and one to train.
  const double alone = RunJson(job + "4")["probes"][0]["memory_bytes"];
  EXPECT_GT(probes[0]["memory_bytes"], 2 * alone);
  EXPECT_NEAR(probes[1]["memory_bytes"], alone, 0.2 * alone);
}

}  // namespace autotune::testing
