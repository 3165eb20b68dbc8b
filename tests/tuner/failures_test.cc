#include <csignal>

#include "tests/support/cli.h"

namespace autotune::testing {

class Failures : public Cli {
 protected:
  // Of a single probe that misbehaves in this way.
  json ResultOf(const json& rule, const std::string& flags = "") {
    Script({{"rules", {rule}}});
    const Finished run = Run("measure --model toy --json " + flags);
    EXPECT_EQ(run.status, 1) << run.err;
    const json result = run.Json()["probes"][0];
    EXPECT_FALSE(result.contains("samples_per_second"));
    return result;
  }
};

TEST_F(Failures, ACrashCarriesItsLastLinesCommandAndLog) {
  const json result = ResultOf({{"do", "crash"}});
  const std::string message = result["message"];
  EXPECT_EQ(result["status"], "failed");
  EXPECT_THAT(message, HasSubstr("Bus error"));
  EXPECT_THAT(message, HasSubstr("| the last words"));
  EXPECT_THAT(message, HasSubstr("scripted_worker"));
  EXPECT_EQ(folder_.Read(message.substr(message.find("log: ") + 5)), "the last words\n");
}

TEST_F(Failures, EachKindHasItsStatus) {
  EXPECT_EQ(ResultOf({{"do", "nan"}})["status"], "non_finite");
  EXPECT_EQ(ResultOf({{"do", "out_of_memory"}})["status"], "out_of_memory");
  EXPECT_THAT(ResultOf({{"do", "exit"}})["message"], HasSubstr("nothing was measured"));
  EXPECT_THAT(ResultOf({{"do", "babble"}})["message"], HasSubstr("malformed event"));
  EXPECT_THAT(ResultOf({{"do", "never_start"}}, "--startup-timeout 300ms")["message"],
              HasSubstr("--startup-timeout"));
}

TEST_F(Failures, ARankThatDiesEndsThePeerThatWaitsForIt) {
  Script({{"rules", {{{"do", "hang"}}, {{"when", {{"rank", 1}}}, {"do", "crash"}}}}});
  const json result = RunJson("measure --model toy --replicas 2")["probes"][0];
  EXPECT_THAT(result["message"], HasSubstr("rank 1 was killed"));
  EXPECT_FALSE(AnyAlive());
}

TEST_F(Failures, TheSearchGoesOnPastAConfigThatHangsAndIgnoresSigterm) {
  Script({{"rules", {{{"when", {{"allocator", "retain"}}}, {"do", "hang"}}}}});
  const json tuned = RunJson("--model toy --batch-size 16 --cpus 1 --probe-timeout 1s");
  EXPECT_EQ(tuned["confirmed"], true);
  EXPECT_NE(tuned["best"]["config"]["allocator"], "retain");
  EXPECT_NE(Finding(tuned, "timeout"), "");
  EXPECT_FALSE(AnyAlive());
}

TEST_F(Failures, ABaselineThatCrashesStopsTheTuneAtOnce) {
  Script({{"rules", {{{"do", "crash"}}}}});
  const Finished run = Run("--model toy --baseline batch_size=8 -o out.yaml --json");
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.Json()["probes"].size(), 1);
  EXPECT_THAT(Finding(run.Json(), "nothing_measured"), HasSubstr("the last words"));
  EXPECT_FALSE(folder_.Has("out.yaml"));
}

TEST_F(Failures, WhenNotEvenBatchOneFitsTheNeedStandsBesideTheLimit) {
  Script({{"bytes_per_sample", 1e8}});
  const Finished run = Run("--model toy --precision fp32 --memory-limit 50MiB -o out.yaml --json");
  EXPECT_EQ(run.status, 1);
  EXPECT_TRUE(run.Json()["best"].is_null());
  EXPECT_THAT(Finding(run.Json(), "nothing_fits"),
              ::testing::ContainsRegex("batch_size=1 .*needs at least .* limit is 50.0 MiB"));
  EXPECT_LE(run.Json()["probes"].size(), 3);
  EXPECT_FALSE(folder_.Has("out.yaml"));
}

TEST_F(Failures, NoSignalLeavesAnyProcessOfTheTreeAndNoneTouchesAStranger) {
  Script({{"rules", {{{"do", "daemonise"}}}}});
  Child stranger({"sleep", "600"}, {}, folder_.path());
  for (const int number : {SIGINT, SIGTERM, SIGKILL}) {
    folder_.Write("record", "");
    Child tune = Start(Spaced("--model toy --replicas 2 --threads 1"));
    ASSERT_TRUE(Eventually([&] { return Started().size() == 4; }));
    tune.Signal(number);
    EXPECT_EQ(tune.Wait().status, number == SIGKILL ? 137 : 130);
    EXPECT_TRUE(Eventually([&] { return !AnyAlive(); })) << number;
  }
  stranger.Signal(SIGUSR1);
  EXPECT_EQ(stranger.Wait().status, 128 + SIGUSR1);
}

}  // namespace autotune::testing
