#include "tests/support/cli.h"

namespace autotune::testing {

// Each runs a loop of scripts/loops.py in a real PyTorch.
class Hook : public Cli {
 protected:
  json Measure(const std::string& loop, const Words& launcher = {}, const std::string& flags = "") {
    Words arguments = Spaced("measure --json " + flags + " --");
    arguments.push_back(Python());
    arguments.insert(arguments.end(), launcher.begin(), launcher.end());
    arguments.insert(arguments.end(), {SOURCE_DIR "/tests/probes/command/scripts/loops.py", loop});
    document_ = Start(arguments).Wait().Json();
    return document_["probes"][0];
  }

  json Counted(const std::string& loop, int samples, const std::string& by,
               const Words& launcher = {}) {
    const json result = Measure(loop, launcher);
    EXPECT_EQ(result["status"], "ok") << result.value("message", "");
    EXPECT_EQ(result["observed"]["samples_per_step"], samples) << result;
    EXPECT_EQ(result["observed"]["counted_by"], by);
    return result;
  }

  // Evaluation sleeps for half a second a batch, and training not at all.
  static void ExpectEvaluationLeftOut(const json& result) {
    EXPECT_GT(result["observed"]["evaluations"], 1);
    EXPECT_LT(result["step_seconds"], 0.1);
  }

  const Words kTorchrun =
      Spaced("-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2");
  json document_;
};

TEST_F(Hook, CountsAccumulatedDictsAfterAnIdlePassAndRunsTheUsersSitecustomize) {
  environment_["PYTHONPATH"] = folder_
                                   .Write("site/sitecustomize.py",
                                          "import os\nos.environ['OMP_NUM_THREADS'] = "
                                          "'1'\nos.environ['MKL_NUM_THREADS'] = '1'\n")
                                   .parent_path();
  const json seen = Counted("dicts_with_accumulation", 18, "dataloader")["observed"];
  EXPECT_EQ(seen["accumulation"], 3);
  EXPECT_EQ(seen["batch_norm_layers"], 1);
  EXPECT_EQ(seen["threads"], 1);
  EXPECT_NE(Finding(document_, "evaluation_not_seen"), "");
  EXPECT_EQ(Finding(document_, "varying_shapes"), "");
}

TEST_F(Hook, AddsUpLoadersThatAreReadSideBySide) { Counted("two_loaders", 18, "dataloader"); }

TEST_F(Hook, ItsChecksumFollowsTheScriptsOwnCode) {
  const auto checksum = [&](const std::string& steps) {
    folder_.Write("train.py", "import torch\nfor _ in range(" + steps +
                                  "): torch.ones(1, requires_grad=True).backward()\n");
    return RunJson("measure -- " + Python() + " -m train")["probes"][0]["observed"]["code"];
  };
  EXPECT_NE(checksum("3"), checksum("4"));
}

TEST_F(Hook, TwoOptimizersMakeOneStep) {
  Counted("gan", 6, "dataloader");
  Counted("gan_without_loader", 6, "forward");
  EXPECT_NE(Finding(document_, "input_not_measured"), "");
}

TEST_F(Hook, AStepThatGradScalerSkipsIsStillAStep) {
  const json seen = Counted("scaler_that_skips", 6, "dataloader")["observed"];
  EXPECT_EQ(seen[knob::kPrecision.str()], "bf16");
  EXPECT_GT(seen["non_finite_steps"], 3);
}

TEST_F(Hook, ANanThatTrainingSurvivesIsNoFailure) {
  Counted("batch_without_targets", 6, "dataloader");
}

TEST_F(Hook, LeavesOutEvaluationBetweenShortEpochs) {
  ExpectEvaluationLeftOut(Counted("short_epochs_with_evaluation", 6, "dataloader"));
  EXPECT_EQ(Finding(document_, "evaluation_not_seen"), "");
  EXPECT_EQ(Finding(document_, "varying_shapes"), "");
}

TEST_F(Hook, FindsTheBatchOnTheSecondAxisOfAScriptThatUpdatesByHand) {
  const json result = Counted("sequence_first_by_hand", 6, "forward");
  EXPECT_EQ(result["observed"]["steps_by"], "backward");
  ExpectEvaluationLeftOut(result);
}

TEST_F(Hook, LeavesOutAnEvaluationThatForgetsEvalMode) {
  ExpectEvaluationLeftOut(Counted("evaluation_in_training_mode", 6, "forward"));
}

TEST_F(Hook, SaysWhenItAssumesAndTakesACount) {
  Counted("bare_tensors", 1, "assumed");
  EXPECT_NE(Finding(document_, "samples_assumed"), "");
  EXPECT_EQ(Measure("bare_tensors", {}, "--samples-per-step 6")["observed"]["global_batch"], 6);
  EXPECT_EQ(Finding(document_, "samples_assumed"), "");
}

TEST_F(Hook, BreaksNoGraphAndReportsCompilingApart) {
  EXPECT_GE(Counted("compiled", 6, "forward")["compile_seconds"], 1);
}

TEST_F(Hook, NoticesShapesThatVary) {
  Counted("stream_of_varying_lengths", 6, "dataloader");
  EXPECT_THAT(Finding(document_, "varying_shapes"), HasSubstr("5 different shapes"));
}

TEST_F(Hook, WhatWasLoadedDuringWarmUpIsNotTakenForSpeed) {
  // Two workers that sleep 20 ms a sample cannot pass 100 a second; off their queue it looks like
  // 200.
  EXPECT_LT(Counted("slow_workers_after_a_slow_start", 6, "dataloader")["samples_per_second"], 115);
}

TEST_F(Hook, MemoryHoldsBatchesInFlightAndInheritedPagesOnce) {
  const double alone = Measure("gan")["memory_bytes"];
  const double more = Measure("workers_with_large_batches")["memory_bytes"].get<double>() - alone;
  EXPECT_GT(more / (1 << 20), 400 + 400);
  EXPECT_LT(more / (1 << 20), 4 * 400 + 300);
}

TEST_F(Hook, EachFailureGetsItsOwnName) {
  const json died = Measure("worker_that_dies");
  EXPECT_EQ(died["status"], "failed");
  EXPECT_THAT(died["message"], HasSubstr("DataLoader worker"));
  EXPECT_EQ(Measure("too_large")["status"], "out_of_memory");
  EXPECT_EQ(Measure("loss_that_turns_nan")["status"], "non_finite");
}

TEST_F(Hook, JoinsTheRanksOfTorchrun) {
  const json result = Counted("rank", 12, "dataloader", kTorchrun);
  EXPECT_EQ(result["observed"]["replicas"], 2);
  EXPECT_GT(result["sync_seconds"], 0);
}

TEST_F(Hook, ShowsTheRanksErrorAndNotTheLaunchers) {
  EXPECT_THAT(Measure("rank_that_fails", kTorchrun)["message"], HasSubstr("the real cause"));
}

TEST_F(Hook, JoinsSpawnedRanks) { Counted("spawned", 12, "dataloader"); }

TEST_F(Hook, FollowsLightning) {
  ExpectEvaluationLeftOut(Counted("lightning_trainer", 12, "dataloader"));
  EXPECT_FALSE(folder_.Has("lightning_logs"));
}

TEST_F(Hook, FollowsHuggingFacesTrainer) {
  const json seen = Counted("hugging_face_trainer", 12, "dataloader")["observed"];
  EXPECT_EQ(seen["accumulation"], 2);
  EXPECT_GT(seen["evaluations"], 1);
}

TEST_F(Hook, FollowsAccelerate) { Counted("accelerated", 12, "dataloader"); }

TEST_F(Hook, ALibtorchProgramReportsThroughTheHeader) {
  const json result =
      RunJson("measure --batch-size 24 -- " BIN_DIR "/libtorch_trainer {batch_size}")["probes"][0];
  EXPECT_EQ(result["observed"]["global_batch"], 24);
  EXPECT_GT(result["input_seconds"], 0);
  EXPECT_EQ(Child({BIN_DIR "/libtorch_trainer", "24"}, {}, folder_.path()).Wait().status, 0);
}

}  // namespace autotune::testing
