#include "tests/support/command_cli.h"

namespace autotune::testing {

class Diagnosis : public CommandCli {
 protected:
  json OfTable(const std::string& table, const std::string& command = "predict --from") const {
    folder_.Write("table.csv", table);
    return RunJson(command + " table.csv");
  }
  static Words Kinds(const json& document) {
    Words kinds;
    for (const json& finding : document["findings"]) kinds.push_back(finding["kind"]);
    return kinds;
  }
};

TEST_F(Diagnosis, ScalingIsSuspectPoorOrHealthy) {
  const std::string header = "replicas,batch_size,samples_per_second\n";
  for (const char* command : {"predict --from", "measure --replay", "--replay"}) {
    EXPECT_EQ(Kinds(OfTable(header + "1,8,13\n2,8,18\n4,8,59\n", command)),
              Words{"superlinear_scaling"})
        << command;
    const json poor = OfTable(header + "1,8,32\n2,8,43\n4,8,77\n", command);
    EXPECT_EQ(Kinds(poor), Words{"poor_scaling"}) << command;
    EXPECT_THAT(Finding(poor, "poor_scaling"), HasSubstr("2.4x of 4"));
    EXPECT_EQ(Kinds(OfTable(header + "1,8,36.3\n8,8,271\n", command)), Words{}) << command;
  }
  EXPECT_NE(Finding(OfTable("replicas,samples_per_second\n1,32\n4,77\n"), "poor_scaling"), "");
  EXPECT_THAT(Finding(OfTable(header + "1,32,32\n4,8,50\n"), "poor_scaling"),
              HasSubstr("same global batch"));
}

TEST_F(Diagnosis, BothScalingTablesIncludeOneReplicaThoughItWasNotAskedFor) {
  Script({{"sync_seconds", 0.33}});
  for (const std::string command :
       {"measure", "tune --layout contiguous --allocator default --precision fp32 --fused off"}) {
    const json result =
        RunJson(command + " --model toy --replicas 2 --batch-size 32 --strategy replicated");
    EXPECT_EQ(result["probes"].size(), 1);
    EXPECT_EQ(result["scaling"]["weak"][0]["config"]["batch_size"], 32);
    EXPECT_EQ(result["scaling"]["weak"][1]["efficiency"], 0.5);
    EXPECT_EQ(result["scaling"]["strong"][0]["config"]["batch_size"], 64);
    EXPECT_EQ(result["scaling"]["strong"][0]["measured"], true);
    EXPECT_THAT(Finding(result, "poor_scaling"), HasSubstr("50% of the step is gradient sync"));
    EXPECT_THAT(Finding(result, "sync_bound"), HasSubstr("97.0 samples/s would be 194"));
  }
}

TEST_F(Diagnosis, ScalingRestsOnTheConfirmedFigureAndNotTheLuckyProbe) {
  const json tuned =
      Tune("--replicas 1,2 --threads 1 --allocator default", "--ranks {replicas=1} --do lucky")
          .Json();
  EXPECT_EQ(tuned["scaling"]["weak"][1]["speedup"], 2);
  EXPECT_EQ(Finding(tuned, "superlinear_scaling"), "");
}

TEST_F(Diagnosis, EachSlowPhaseIsNamedWithTheSpeedWithoutIt) {
  const std::string header = "batch_size,step_seconds,input_seconds,sync_seconds,update_seconds\n";
  const json input = OfTable(header + "100,1,0.6,0.1,0.1\n");
  EXPECT_EQ(Kinds(input), Words{"input_bound"});
  EXPECT_THAT(Finding(input, "input_bound"),
              ::testing::ContainsRegex("^60% .* 100 samples/s would be 250"));
  EXPECT_EQ(Kinds(OfTable(header + "100,1,0.1,0.6,0.1\n")), Words{"sync_bound"});
  EXPECT_EQ(Kinds(OfTable(header + "100,1,0.1,0.1,0.6\n")), Words{"update_bound"});
}

TEST_F(Diagnosis, TheBatchCurveEndsAtAPlateauOrAtTheMemory) {
  const std::string start = "batch_size,samples_per_second,status\n32,70,ok\n64,100,ok\n";
  const json flat = OfTable(start + "128,102,ok\n");
  EXPECT_EQ(Kinds(flat), Words{"plateau"});
  EXPECT_THAT(Finding(flat, "plateau"), HasSubstr("past batch_size=64"));
  EXPECT_EQ(Kinds(OfTable(start + "128,,out_of_memory\n")), Words{"memory_bound"});
  EXPECT_EQ(Kinds(OfTable(start + "128,130,ok\n")), Words{});
}

TEST_F(Diagnosis, AMetricCommandIsHeldAgainstItsOwnSyntheticSwitch) {
  folder_.Write("train.sh", "case $1 in --fake) echo 400;; *) echo 100;; esac\n");
  const std::string rest = " --metric ([0-9]+) -- sh train.sh";
  EXPECT_THAT(Finding(RunJson("measure --synthetic-args --fake" + rest), "input_bound"),
              HasSubstr("75% of the step"));
  EXPECT_EQ(Finding(RunJson("measure --synthetic-args --other" + rest), "input_bound"), "");
}

TEST_F(Diagnosis, ABuiltInModelBesideTheCommandPlacesTheDifference) {
  Script({{"rules", {{{"speed", 10}}}}});
  const auto compared = [&](const std::string& arguments) {
    return Finding(RunJson("measure --compare-model toy --image-size 40" + Trainer() + arguments),
                   "compared_model");
  };
  EXPECT_THAT(compared("--load 0.03"), HasSubstr("difference is in input"));
  EXPECT_THAT(compared("--speed 0.5"), HasSubstr("difference is in compute"));
  EXPECT_THAT(compared(""), HasSubstr("1.00x the speed of your command. That is within"));
  EXPECT_EQ(Started().back()["batch_size"], 32);
}

TEST_F(Diagnosis, NoiseAndOversubscriptionAreNamedOnlyWhereTheyAre) {
  const json quiet = RunJson("measure --threads 1" + Trainer());
  EXPECT_EQ(Kinds(quiet), Words{});
  EXPECT_NE(Finding(RunJson("measure" + Trainer() + "--do jitter"), "noisy"), "");
  EXPECT_THAT(Finding(RunJson("measure --cpus 1 --threads 4" + Trainer()), "oversubscribed"),
              HasSubstr("threads=4 keeps 4 threads busy on 1 CPU"));
}

}  // namespace autotune::testing
