#include <gtest/gtest.h>

#include <thread>

#include "base/scratch_folder.h"
#include "probes/ranks/local/ranks.h"
#include "probes/ranks/supervisor.h"
#include "probes/steps/event_listener.h"
#include "probes/steps/protocol.h"
#include "probes/system/process/process_tree.h"
#include "tests/support/child.h"

namespace autotune::testing {

TEST(Protocol, TwoRealRanksPauseResumeAndStopCleanly) {
  const ScratchFolder scratch;
  EventListener listener(scratch.path() / "events");
  const auto start = [&](int rank) {
    const nlohmann::json request = {{"rank", rank},
                                    {"replicas", 2},
                                    {"batch_size", 4},
                                    {"accumulation", 3},
                                    {"rendezvous", (scratch.path() / "meet").string()}};
    return Child({BIN_DIR "/autotune-probe", request.dump()},
                 {{protocol::kSocketVariable, scratch.path() / "events"}}, scratch.path());
  };
  Child first = start(0);
  Child second = start(1);
  std::vector<protocol::Step> steps;
  const auto count = [&] {
    for (const nlohmann::json& event : listener.Drain()) {
      if (event["event"] == "step") steps.push_back(protocol::ParseStep(event));
    }
    return steps.size();
  };
  ASSERT_TRUE(Eventually([&] { return count() >= 8; }));
  const protocol::Step step = steps.back();
  EXPECT_EQ(step.samples, 12);
  EXPECT_GT(*step.sync_seconds, 0);
  EXPECT_NEAR(*step.compute_seconds + *step.sync_seconds + *step.update_seconds, step.step_seconds,
              1e-9);

  listener.Tell(protocol::kPause);
  const size_t paused_at = count();
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  EXPECT_LE(count(), paused_at + 2);  // Each rank may finish the step that it is in.

  listener.Tell(protocol::kResume);
  EXPECT_TRUE(Eventually([&] { return count() > paused_at + 8; }));

  listener.Tell(protocol::kStop);
  EXPECT_EQ(first.Wait().status, 0);
  EXPECT_EQ(second.Wait().status, 0);
}

TEST(Supervisor, ByDefaultSlowStepsAreNoTimeoutAsLongAsTheyKeepComing) {
  const Command slow{{BIN_DIR "/scripted_worker",
                      R"({"rank": 0, "replicas": 1, "batch_size": 400, "accumulation": 1})"},
                     {{"SCRIPT", R"({"sleep_ms": 2000})"}}};
  const auto result = Supervise({}, {[&](const Placement&) { return LaunchSpec{{slow}}; }},
                                {.limits = {.probe_seconds = 3.5}});
  ASSERT_TRUE(result->ok()) << result->message;
  EXPECT_TRUE(result->interval);  // So it saw the third step, four seconds in.
}

}  // namespace autotune::testing
