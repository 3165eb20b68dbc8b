#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "probes/steps/metric.h"
#include "probes/steps/protocol.h"
#include "probes/steps/sampler.h"
#include "search/domain/measurement.h"
#include "search/domain/observed.h"

namespace autotune {

// How a probe ended.
struct TrialEnd {
  Status status = Status::kOk;
  std::string message;
};

// Makes whole steps of what a probe's children say, be it in events or in their output.
class StepFeed {
 public:
  // At least `ranks` report each step. `on_report` gets each rank's own, and may be empty.
  StepFeed(size_t ranks, std::function<void(const protocol::Step&)> on_report)
      : ranks_(ranks), on_report_(std::move(on_report)) {}

  // Takes the steps from the output instead.
  void ReadOutput(const Metric& metric, int64_t samples);

  // The whole steps that this completes.
  std::vector<protocol::Step> Take(const RankStatus& status);

  bool ready() const { return ready_; }
  bool compiling() const { return compiling_; }
  size_t ranks() const { return ranks_; }
  const Observed& observed() const { return observed_; }
  const std::optional<TrialEnd>& failure() const { return failure_; }

  // True if a rank reported that it ended with an error, or vanished without the promised report.
  bool HasCrashed() const;
  bool AllEndedCleanly() const { return clean_ends_ >= ranks_; }

  // The ranks that have said less than the one that is furthest.
  std::vector<int64_t> RanksBehind() const;
  // Adds which rank computes longest, and by what factor over the others' median. It adds nothing
  // unless several ranks tell their compute from their waiting.
  void ObserveSlowestRank(Observed& observed) const;

 private:
  void Handle(const nlohmann::json& event, std::vector<protocol::Step>& steps);
  void NoteFacts(const nlohmann::json& event);
  void Fail(const TrialEnd& end);

  StepJoiner joiner_;
  size_t ranks_;
  std::function<void(const protocol::Step&)> on_report_;
  size_t connected_ = 0;
  std::map<int64_t, std::string> hosts_;  // By rank.
  std::set<std::string> host_names_;
  std::map<std::string, std::string> torch_;  // By version, a host that has it.
  bool ready_ = false;
  bool compiling_ = false;
  size_t promised_ends_ = 0;
  size_t reported_ends_ = 0;
  size_t clean_ends_ = 0;
  bool reported_crash_ = false;
  Observed observed_;
  std::map<int64_t, size_t> progress_;
  std::map<int64_t, std::vector<double>> compute_seconds_;
  std::optional<TrialEnd> failure_;

  std::optional<Metric> metric_;

  protocol::Step reading_;  // The last one.
};

}  // namespace autotune
