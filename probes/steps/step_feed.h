#pragma once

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
#include "probes/steps/repeats.h"
#include "probes/steps/sampler.h"
#include "search/domain/measurement.h"
#include "search/domain/observed.h"

namespace autotune {

// How a trial ended.
struct TrialEnd {
  Status status = Status::kOk;
  std::string message;
};

// Makes the whole steps of one trial from what its ranks say, in events or in their output.
class StepFeed {
 public:
  // At least `ranks` report each step of the trial. `on_report` gets each rank's own, and may be
  // empty.
  StepFeed(int64_t trial, size_t ranks, std::function<void(const protocol::Step&)> on_report)
      : trial_(trial), ranks_(ranks), on_report_(std::move(on_report)) {}

  // So many ranks make up one replica, and train on the same samples.
  void SetRanksPerReplica(size_t ranks) { ranks_per_replica_ = ranks; }
  // Takes the steps from the output instead.
  void ReadOutput(const Metric& metric, int64_t samples);

  // Each gives the whole steps that its input completes. `connected` counts the senders.
  std::vector<protocol::Step> TakeEvents(const std::vector<nlohmann::json>& events,
                                         size_t connected);
  std::vector<protocol::Step> TakeLines(const std::vector<std::string>& lines, bool all_ended,
                                        double now);

  // False while some rank is still at the trial before.
  bool has_begun() const { return trial_ == 0 || switched_.size() >= ranks_; }
  bool ready() const { return ready_; }
  bool can_switch() const { return can_switch_ >= ranks_; }
  bool compiling() const { return !compiling_.empty(); }
  // Where only one rank of each replica reports, the ranks are the replicas.
  size_t replicas() const {
    return ranks_ % ranks_per_replica_ == 0 ? ranks_ / ranks_per_replica_ : ranks_;
  }
  const Observed& observed() const { return observed_; }
  // The slowest lines of the rank that has the slowest.
  std::vector<SlowLine> SlowLines() const;
  double closing_seconds() const { return closing_seconds_; }
  const std::optional<TrialEnd>& failure() const { return failure_; }

  // True if a rank reported that it ended with an error, or vanished without the promised report.
  bool HasCrashed() const;
  bool AllEndedCleanly() const { return clean_ends_ >= ranks_; }

  // The ranks that have said less than the one that is furthest.
  std::vector<int64_t> RanksBehind() const;
  // Adds which rank computes longest, and by what factor over the others' median. It adds nothing
  // unless several ranks tell their compute from their waiting.
  void ObserveSlowestRank(Observed& observed) const;
  // Adds how many times each sample comes, if workers or replicas yield the same ones.
  void ObserveRepeats(Observed& observed) const;

 private:
  void Handle(const nlohmann::json& event, std::vector<protocol::Step>& steps);
  void AddStep(const protocol::Step& step, std::vector<protocol::Step>& steps);
  void NoteFacts(const protocol::Facts& facts, const std::string& host);
  void NoteDevice(const GpuReport& report, const std::string& host);
  void Fail(const TrialEnd& end);

  StepJoiner joiner_;
  int64_t trial_;
  std::set<int64_t> switched_;  // The ranks that have applied it.
  std::optional<int64_t> first_index_;
  size_t can_switch_ = 0;
  size_t ranks_;
  size_t ranks_per_replica_ = 1;
  std::function<void(const protocol::Step&)> on_report_;
  size_t connected_ = 0;
  std::map<int64_t, std::string> hosts_;  // By rank.
  std::set<std::string> host_names_;
  std::map<std::string, std::string> torch_;  // By version, a host that has it.
  bool ready_ = false;
  std::set<int64_t> compiling_;  // These ranks are at it.
  std::optional<std::string> host_of_gpus_;
  size_t promised_ends_ = 0;
  size_t reported_ends_ = 0;
  size_t clean_ends_ = 0;
  bool reported_crash_ = false;
  Observed observed_;
  std::map<int64_t, size_t> progress_;
  std::map<int64_t, std::vector<double>> compute_seconds_;
  std::optional<TrialEnd> failure_;

  Repeats repeats_;
  std::map<int64_t, std::vector<SlowLine>> slow_lines_;  // By rank.
  double closing_seconds_ = 0;

  std::optional<Metric> metric_;
  MetricRefiner refiner_;
  bool has_refined_ = false;
  protocol::Step reading_;  // The last one.
};

}  // namespace autotune
