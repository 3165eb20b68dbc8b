#include "base/input_error.h"
#include "base/units.h"
#include "tests/support/cli.h"

namespace autotune::testing {

using Arguments = Cli;

TEST(Units, AreReadAsPeopleTypeThem) {
  for (const char* text : {"5400", "90m", "1h30m", "1.5 hours", "01:30:00", "5.4e3", "1H 30MIN"}) {
    EXPECT_EQ(ParseSeconds(text), 5400) << text;
  }
  EXPECT_EQ(ParseSeconds("1-01:00:00"), 90000);
  EXPECT_EQ(ParseBytes("8 GiB"), 8589934592);
  EXPECT_EQ(ParseBytes("8gb"), 8e9);
  EXPECT_EQ(ParseFraction("10 %"), 0.1);
  for (const char* text : {"", "0", "-5s", "5x", "1:30", "1h30", "inf"}) {
    EXPECT_THROW(ParseSeconds(text), InputError) << text;
  }
  EXPECT_THROW(ParseBytes("8"), InputError);
  EXPECT_THROW(ParseFraction("10"), InputError);
}

TEST_F(Arguments, MistakesAreRefusedBeforeAnythingRuns) {
  Script({});
  ExpectRefused("--model tot", "did you mean 'toy'");
  ExpectRefused("mesure --model toy", "did you mean 'measure'");
  ExpectRefused("--model toy --budgte 1m", "did you mean '--budget'");
  ExpectRefused("--model toy --set batchsize=8", "did you mean 'batch_size'");
  ExpectRefused("--model toy --baseline thread=1", "did you mean 'threads'");
  ExpectRefused("--model toy --strategy shared", "did you mean 'sharded'");
  ExpectRefused("--model toy --threads 1 --set threads=2", "threads is given twice");
  ExpectRefused("--model toy --seq-len 8", "toy has no such size");
  ExpectRefused("--model toy --workers 2", "no knob workers");
  ExpectRefused("--model toy --budget soon", "--budget: expected a time");
  ExpectRefused("--model toy --image-size 32 --batch-size 1", "BatchNorm needs");
  ExpectRefused("--model toy --backend nccl --parameter-device cpu", "nccl moves only");
  ExpectRefused("--model toy -o missing/out.yaml", "cannot write missing/out.yaml");
  ExpectRefused("--model toy --store /dev/null/store", "cannot make the store");
  ExpectRefused("measure --model toy --budget 1m", "not an option of measure");
  ExpectRefused("tune", "say what to tune");
  ExpectRefused("python train.py", "goes after --");
  ExpectRefused("--model toy --env A=1", "--env: it is for a command of your own");
  EXPECT_TRUE(Started().empty());
}

TEST_F(Arguments, FlagsWinOverTheJobFileAndADryRunLeavesNothing) {
  Script({});
  folder_.Write("job.yaml",
                "model: toy\rBatch-Size: [32, 64]\r\nthreads: 2\nbudget: 90s\n"
                "baseline: {batch_size: 8, layout: channels_last}\nset: {allocator: [retain]}\n");
  const json plan = RunJson("--job job.yaml --set threads=1 --baseline batch_size=4 --dry-run");
  EXPECT_EQ(plan["space"]["batch_size"], json({32, 64}));
  EXPECT_EQ(plan["space"]["threads"], json({1}));
  EXPECT_EQ(plan["space"]["allocator"], json({"retain"}));
  EXPECT_EQ(plan["budget_seconds"], 90);
  EXPECT_EQ(plan["baseline"]["batch_size"], 4);
  EXPECT_EQ(plan["baseline"]["layout"], "channels_last");
  EXPECT_TRUE(Started().empty());
  EXPECT_FALSE(folder_.Has("state"));
}

TEST_F(Arguments, AJobFilesMistakesAreNamedWithTheirLine) {
  Script({});
  const std::map<std::string, std::string> causes{
      {"gpu: 2", "job.yaml:2: unknown option 'gpu'; did you mean 'gpus'"},
      {"Model: toy", "job.yaml:2: model is given twice"},
      {"batch_size: [8, x]", "job.yaml:2: batch_size: batch_size must be"},
      {"budget:", "job.yaml:2: budget: the value is missing"},
      {"gpus: [1", "not valid YAML"},
      {"---\ngpus: 1", "expected one YAML document"}};
  for (const auto& [line, cause] : causes) {
    folder_.Write("job.yaml", "model: toy\n" + line + '\n');
    ExpectRefused("--job job.yaml", cause);
  }
  folder_.Write("job.yaml", "model: toy\n");
  ExpectRefused("--job job.yaml -o job.yaml", "would destroy the --job file");
}

TEST_F(Arguments, TheExampleJobsAreValid) {
  int jobs = 0;
  for (const auto& file : std::filesystem::directory_iterator(SOURCE_DIR "/configs/jobs")) {
    const Finished run = Start({"--job", file.path(), "--dry-run"}).Wait();
    EXPECT_EQ(run.status, 0) << file << run.err;
    ++jobs;
  }
  EXPECT_GT(jobs, 0);
}

TEST_F(Arguments, MeasureTimesExactlyWhatIsListedAndFillsTheRest) {
  Script({});
  const json probes = RunJson(
      "measure --model toy --batch-size 8,32 --global-batch 64 --rounds 2 "
      "--csv out.csv")["probes"];
  ASSERT_EQ(probes.size(), 2);
  EXPECT_EQ(probes[0]["config"]["accumulation"], 8);
  EXPECT_EQ(probes[1]["step_seconds"], 0.66);
  std::vector<int> order;
  for (const json& started : Started()) order.push_back(started["batch_size"]);
  EXPECT_EQ(order, (std::vector{8, 32, 32, 8}));
  EXPECT_EQ(RunJson("--replay out.csv")["best"]["config"], probes[1]["config"]);
}

}  // namespace autotune::testing
