#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "base/file_descriptor.h"
#include "base/scratch_folder.h"
#include "probes/ranks/bound_trial.h"
#include "probes/ranks/live_workload.h"
#include "probes/ranks/local/ranks.h"
#include "probes/steps/event_listener.h"
#include "probes/steps/pacer.h"
#include "probes/steps/protocol.h"
#include "probes/system/process/process_tree.h"
#include "search/domain/trial.h"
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
      if (event["event"] == "step") steps.push_back(ReadFields<protocol::Step>(event));
    }
    return steps.size();
  };
  ASSERT_TRUE(Eventually([&] { return count() >= 8; }));
  const protocol::Step step = steps.back();
  EXPECT_EQ(step.samples, 12);
  EXPECT_GT(*step.sync_seconds, 0);
  EXPECT_NEAR(*step.compute_seconds + *step.sync_seconds + *step.update_seconds, step.step_seconds,
              1e-9);

  listener.SendToAll("pause");
  const size_t paused_at = count();
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  EXPECT_LE(count(), paused_at + 2);  // Each rank may finish the step that it is in.

  listener.SendToAll("resume");
  EXPECT_TRUE(Eventually([&] { return count() > paused_at + 8; }));

  listener.SendToAll("stop");
  EXPECT_EQ(first.Wait().status, 0);
  EXPECT_EQ(second.Wait().status, 0);
}

TEST(LineSocket, LinesComeWholeHoweverTheBytesAreCut) {
  std::mt19937 random(4);
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  detail::LineSocket receiver(ends[0]);
  std::vector<std::string> sent(50);
  std::string bytes;
  for (std::string& line : sent) {
    line.assign(random() % 3 == 0 ? 0 : random() % 9000, static_cast<char>('a' + random() % 26));
    bytes += line + '\n';
  }
  std::vector<std::string> received;
  {
    const FileDescriptor sender(ends[1]);
    for (size_t at = 0, count = 0; at < bytes.size(); at += count) {
      count = 1 + random() % 6000;
      ASSERT_TRUE(WriteAll(sender.get(), bytes.substr(at, count)));
      while (const auto line = receiver.Receive(/*wait=*/false)) received.push_back(*line);
    }
  }
  EXPECT_EQ(received, sent);
  EXPECT_FALSE(receiver.Receive(/*wait=*/true));
  EXPECT_FALSE(receiver.is_open());
}

TEST(Pacer, NoLongStepIsBegunInVainAndNoShortOneWaits) {
  const auto backlog = [](protocol::Step step) {
    Pacer pacer(/*is_remote=*/false);
    for (; step.index < 5; ++step.index) {
      pacer.Extend();
      EXPECT_LT(step.index, pacer.until_step());
      pacer.Finish(step);
    }
    return pacer.BacklogSeconds();
  };
  EXPECT_EQ(backlog({.step_seconds = 5}), 0);
  EXPECT_NEAR(backlog({.step_seconds = 0.001}), 0.1, 0.01);
  EXPECT_EQ(backlog({.step_seconds = 5, .device_memory_bytes = 1}), 10);
}

TEST(LiveWorkload, ByDefaultSlowStepsAreNoTimeoutAsLongAsTheyKeepComing) {
  const Command slow{{BIN_DIR "/scripted_worker",
                      R"({"rank": 0, "replicas": 1, "batch_size": 400, "accumulation": 1})"},
                     {{"SCRIPT", R"({"sleep_ms": 2000})"}}};
  const auto bind = [&](const Trial&) {
    return BoundTrial{[&](const Placement&) { return LaunchSpec{{slow}}; }};
  };
  const auto result = LiveWorkload(bind, {.limits = {.probe_seconds = 3.5}}).Run({});
  ASSERT_TRUE(result->ok()) << result->message;
  EXPECT_TRUE(result->interval);  // So it saw the third step, four seconds in.
}

}  // namespace autotune::testing
