#include <fmt/format.h>

#include <random>
#include <set>

#include "tests/support/cli.h"

namespace autotune::testing {

class Replay : public Cli {
 protected:
  // Rows that are not `kept` get other results, failures among them.
  void WriteTable(const std::set<json>* kept = nullptr) const {
    std::mt19937 random(1);
    std::string text = "batch_size,replicas,kernel,step_seconds,memory_bytes,wall_seconds,status\n";
    for (int batch = 4; batch <= 256; batch *= 2) {
      for (int replicas = 1; replicas <= 16; replicas *= 2) {
        for (const std::string kernel : {"plain", "=fused"}) {
          const json config = {{"batch_size", batch}, {"replicas", replicas}, {"kernel", kernel}};
          const bool same = kept == nullptr || kept->contains(config);
          const double step = same ? 0.05 * replicas + batch * (kernel == "plain" ? 0.01 : 0.007)
                                   : 1e-3 * static_cast<double>(1 + random() % 9000);
          const bool fails = same ? batch > 128 : random() % 3 == 0;
          text += fmt::format("{},{},{},{},{},{},{}\n", batch, replicas, kernel, step,
                              same ? 1e7 * (20 + batch) : 5.0, same ? 2 + 3 * step : step,
                              fails ? "failed" : "ok");
        }
      }
    }
    folder_.Write("table.csv", text);
  }
};

TEST_F(Replay, IsDeterministicAndBlindToRowsThatItNeverProbes) {
  for (const std::string limit : {"--max-probes 7", "--budget 25s", "--max-probes 5 --seed 9"}) {
    const std::string line = "--replay table.csv --max-global-batch 512 --json " + limit;
    WriteTable();
    const Finished first = Run(line);
    EXPECT_EQ(Run(line).out, first.out);

    std::set<json> probed;
    const json tuned = first.Json();
    for (const json& probe : tuned["probes"]) probed.insert(probe["config"]);
    EXPECT_GE(probed.size(), 3);
    WriteTable(&probed);
    EXPECT_EQ(Run(line).out, first.out) << limit;
  }
}

TEST_F(Replay, AProbedRowWithinATieOfTheFastestWinsWithNoConfirmation) {
  WriteTable();
  const json tuned = RunJson("--replay table.csv --max-probes 6 --max-global-batch 256");
  double fastest = 0;
  double seconds = 0;
  for (const json& probe : tuned["probes"]) {
    fastest = std::max(fastest, probe.value("samples_per_second", 0.0));
    seconds += probe["wall_seconds"].get<double>();
    EXPECT_LE(probe["config"]["batch_size"].get<int>() * probe["config"]["replicas"].get<int>(),
              256);
  }
  EXPECT_GE(1.02 * tuned["best"]["samples_per_second"].get<double>(), fastest);
  EXPECT_NEAR(tuned["wall_seconds"], seconds, 1e-3);
  EXPECT_EQ(tuned["confirmed"], false);
  EXPECT_TRUE(tuned["baseline"].is_null());
  EXPECT_GT(tuned["surrogate"]["leave_one_out_error"], 0);
  EXPECT_TRUE(folder_.Has("table.tuned.yaml"));
  EXPECT_FALSE(folder_.Has("state"));
}

TEST_F(Replay, KnobsLimitsAndABaselineApplyToTheRows) {
  WriteTable();
  const json tuned = RunJson(
      "--replay table.csv --set kernel=plain --gpus 2 --memory-limit 1GB "
      "--baseline batch_size=4,replicas=1,kernel=plain");
  EXPECT_EQ(tuned["best"]["config"],
            json({{"batch_size", 64}, {"replicas", 2}, {"kernel", "plain"}}));
  EXPECT_NEAR(tuned["speedup"]["ratio"], (128 / 0.74) / (4 / 0.09), 1e-3);
  ExpectRefused("--replay table.csv --global-batch 7", "no row of table.csv");
  ExpectRefused("--replay table.csv --set kernal=plain", "did you mean 'kernel'");
}

TEST_F(Replay, ABudgetWithRoomForFewProbesIsNamed) {
  WriteTable();
  EXPECT_THAT(Finding(RunJson("--replay table.csv --budget 12s"), "short_budget"),
              HasSubstr("to search on"));
  EXPECT_EQ(Finding(RunJson("--replay table.csv --max-probes 2"), "short_budget"), "");
}

TEST_F(Replay, ATableOfFailuresRecommendsNothing) {
  folder_.Write("table.csv", "batch_size,step_seconds\n8,\n16,\n");
  const Finished run = Run("--replay table.csv");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("Nothing was measured"));
}

}  // namespace autotune::testing
