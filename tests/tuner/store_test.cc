#include <csignal>
#include <fstream>

#include "tests/support/cli.h"

namespace autotune::testing {

class Stored : public Cli {
 protected:
  static constexpr const char* kTune = "--model toy --cpus 1 --max-probes 8 -o out.yaml --json";

  static size_t CountStored(const json& tuned) {
    return std::ranges::count_if(tuned["probes"],
                                 [](const json& p) { return p.contains("stored"); });
  }

  Finished EndAfterThreeProbes(int signal) {
    Script({{"sleep_ms", 30}});
    Child tune = Start(Spaced(kTune));
    EXPECT_TRUE(Eventually([&] { return Started().size() >= 4; }));
    tune.Signal(signal);
    return tune.Wait();
  }
};

TEST_F(Stored, ARepeatedTuneOnlyConfirmsUnlessItIsFresh) {
  Script({});
  const json first = Run(kTune).Json();
  folder_.Write("record", "");
  const json second = Run(kTune).Json();
  EXPECT_EQ(CountStored(first), 0);
  EXPECT_EQ(CountStored(second), first["probes"].size());
  EXPECT_EQ(Started().size(), second["confirmation"].size());
  EXPECT_EQ(second["confirmed"], true);
  EXPECT_EQ(CountStored(Run(std::string(kTune) + " --fresh").Json()), 0);
}

TEST_F(Stored, ProbesOfAnotherWorkloadOrVersionAreNotUsed) {
  Script({});
  Run(kTune);
  EXPECT_EQ(CountStored(Run(std::string(kTune) + " --optimizer adam").Json()), 0);
  Script({{"torch", "2.11.0"}});
  EXPECT_EQ(CountStored(Run(kTune).Json()), 0);
}

TEST_F(Stored, TheWinnerUnderOtherVersionsIsTriedRightAfterTheBaseline) {
  constexpr const char* kNote = "starting near what won";
  const std::string tune = std::string(kTune) + " --baseline batch_size=1 --batch-size 1..64";
  Script({{"rules", json::parse(R"([{"when": {"layout": "contiguous"}, "speed": 2}])")}});
  const json first = Run(tune).Json();
  const json& won = first["best"]["config"];
  ASSERT_NE(first["probes"][1]["config"], won);
  Script({{"torch", "2.11.0"}});
  const Finished second = Run(tune);
  EXPECT_THAT(second.err, ::testing::HasSubstr(kNote));
  EXPECT_EQ(second.Json()["probes"][1]["config"], won);

  Script({{"torch", "2.12.0"}});
  for (const char* other : {" --fresh", " --optimizer adam"})
    EXPECT_THAT(Run(tune + other).err, ::testing::Not(::testing::HasSubstr(kNote)));
}

TEST_F(Stored, AKilledTuneGoesOnEvenFromATornLine) {
  EXPECT_EQ(EndAfterThreeProbes(SIGKILL).status, 137);
  for (const auto& file : std::filesystem::directory_iterator(folder_.path() / "state/autotune")) {
    std::ofstream(file.path(), std::ios::app) << R"({"record": "probe", "resu)";
  }
  Script({});
  const json resumed = Run(kTune).Json();
  EXPECT_GE(CountStored(resumed), 3);
  EXPECT_EQ(resumed["confirmed"], true);
  EXPECT_EQ(CountStored(Run(kTune).Json()), resumed["probes"].size());
}

TEST_F(Stored, CtrlCPrintsTheBestSoFarAndSparesAnEarlierResult) {
  const std::string earlier = "format: 1\nconfig: {batch_size: 3}\nworkload: {}\nhardware: {}\n";
  folder_.Write("out.yaml", earlier);
  const Finished run = EndAfterThreeProbes(SIGINT);
  EXPECT_EQ(run.status, 130);
  EXPECT_EQ(run.Json()["stopped"], "interrupted");
  EXPECT_EQ(run.Json()["confirmed"], false);
  EXPECT_EQ(run.Json()["best"]["status"], "ok");
  EXPECT_TRUE(run.Json()["speedup"].is_null());
  EXPECT_EQ(folder_.Read("out.yaml"), earlier);
}

TEST_F(Stored, RunningOutOfMemoryIsForgottenUnderAWiderLimit) {
  Script({{"bytes_per_sample", 1e7}});
  const std::string line = "--model toy --cpus 1 --batch-size 8 --memory-limit ";
  EXPECT_EQ(Run(line + "40MB").status, 1);
  EXPECT_EQ(Run(line + "400MB").status, 0);
}

}  // namespace autotune::testing
