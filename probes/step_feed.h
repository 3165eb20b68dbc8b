#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "probes/command/metric.h"
#include "probes/event_listener.h"
#include "probes/sampler.h"

namespace autotune {

// How a probe ended.
struct Verdict {
  Status status = Status::kOk;
  std::string message;
};

// Makes whole steps of what a probe's children say, be it in events or in their output.
class StepFeed {
 public:
  // At least `ranks` report each step.
  StepFeed(const std::filesystem::path& socket, size_t ranks) : listener_(socket), ranks_(ranks) {}

  // Takes the steps from the output instead, which must go to the path that this returns.
  std::filesystem::path ReadOutput(const Metric& metric, int64_t samples,
                                   const std::filesystem::path& log);

  // Those since the last call. Does not block.
  std::vector<protocol::Step> Poll(bool children_ended);

  bool ready() const { return ready_; }
  bool compiling() const { return compiling_; }
  size_t ranks() const { return ranks_; }
  const Config& observed() const { return observed_; }
  const std::optional<Verdict>& failure() const { return failure_; }

  // The ranks that have said less than the one that is furthest.
  std::vector<int64_t> Laggards() const;
  // slowest_rank, and slowest_rank_ratio for its compute over the others' median. Empty unless
  // several ranks tell their compute from their waiting.
  Config SlowestRank() const;

 private:
  void Hear(const nlohmann::json& event, std::vector<protocol::Step>& steps);
  void Fail(const Verdict& verdict);

  EventListener listener_;
  StepJoiner joiner_;
  size_t ranks_;
  bool ready_ = false;
  bool compiling_ = false;
  Config observed_;
  std::map<int64_t, size_t> progress_;
  std::map<int64_t, std::vector<double>> compute_seconds_;
  std::optional<Verdict> failure_;

  std::optional<Metric> metric_;
  std::optional<OutputTerminal> terminal_;
  protocol::Step reading_;  // The last one.
};

}  // namespace autotune
