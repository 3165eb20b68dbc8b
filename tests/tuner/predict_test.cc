#include "tests/support/cli.h"

namespace autotune::testing {

class Predict : public Cli {
 protected:
  Predict() {
    folder_.Write(
        "post.csv",
        "replicas,batch_size,samples_per_second\n1,32,144\n1,64,154\n2,64,295\n4,64,584\n");
  }
};

TEST_F(Predict, AFewRowsFromAForumPostAreEnough) {
  folder_.Write("points.csv", "replicas,batch_size\n8,64\n3,48\n");
  const json predictions = RunJson("predict --from post.csv --at points.csv")["predictions"];
  ASSERT_EQ(predictions.size(), 2);
  EXPECT_EQ(predictions[0]["config"], json({{"replicas", 8}, {"batch_size", 64}}));
  EXPECT_NEAR(predictions[0]["samples_per_second"], 1130, 100);
  EXPECT_EQ(predictions[0]["extrapolated"], true);
  EXPECT_EQ(predictions[1]["extrapolated"], false);
  EXPECT_LT(predictions[1]["step_interval"][0], predictions[1]["step_seconds"]);
  EXPECT_FALSE(predictions[1].contains("memory_bytes"));

  const std::string text = Run("predict --from post.csv --replicas 8").out;
  for (const char* words :
       {"extrapolated in replicas", "fixed cost", "per sample", "sync cost", "knee"}) {
    EXPECT_THAT(text, HasSubstr(words));
  }
}

TEST_F(Predict, TheWholeRunCountsAPartialBatchAsAStep) {
  const auto steps = [&](const std::string& flags) {
    const json prediction = RunJson("predict --from post.csv " + flags)["predictions"][0];
    return prediction["run_seconds"].get<double>() / prediction["step_seconds"].get<double>();
  };
  EXPECT_NEAR(steps("--steps 1000"), 1000, 0.1);
  EXPECT_NEAR(steps("--samples 1000 --epochs 3"), 12, 0.01);
  ExpectRefused("predict --from post.csv --epochs 3", "it needs --samples");
}

TEST_F(Predict, SaysWhenTheDataCannotAnswer) {
  EXPECT_THAT(Finding(RunJson("predict --from post.csv --replicas 16 --nodes 4"), "cannot_answer"),
              HasSubstr("no run had several nodes"));
  EXPECT_EQ(Finding(RunJson("predict --from post.csv --replicas 16"), "cannot_answer"), "");
  ExpectRefused("predict --from post.csv --threads 4", "no knob threads");
}

TEST_F(Predict, ATunedFileStandsAloneAndEditsAreNoticed) {
  Script({{"bytes_per_sample", 1e6}});
  Run("--model toy --cpus 1 --batch-size 4,8,16 -o tuned.yaml");
  std::filesystem::remove_all(folder_.path() / "state");
  const json plain = RunJson("predict --from tuned.yaml");
  EXPECT_NEAR(plain["predictions"][0]["step_seconds"], 0.17, 0.01);
  EXPECT_GT(plain["predictions"][0]["memory_bytes"], 16e6);
  EXPECT_EQ(plain["findings"].size(), 0);

  const std::string text = folder_.Read("tuned.yaml");
  const auto edit = [&](const std::string& from, const std::string& to) {
    folder_.Write("tuned.yaml", std::string(text).replace(text.find(from), from.size(), to));
  };
  edit("batch_size: 16", "batch_size: 12");
  const json edited = RunJson("predict --from tuned.yaml");
  EXPECT_EQ(edited["predictions"][0]["config"]["batch_size"], 12);
  EXPECT_THAT(Finding(edited, "config_edited"), HasSubstr("batch_size=12"));
  edit("batch_size: 16", "batchsize: 12");
  ExpectRefused("predict --from tuned.yaml", "did you mean 'batch_size'");
  edit("confirmed: true", "confirmed: false");
  EXPECT_NE(Finding(RunJson("predict --from tuned.yaml"), "unconfirmed"), "");
  edit("format: 1", "format: 2");
  ExpectRefused("predict --from tuned.yaml", "it has format 2");
}

}  // namespace autotune::testing
