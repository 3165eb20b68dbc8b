#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <set>
#include <vector>

#include "search/baseline.h"
#include "search/efficiency.h"
#include "search/planner.h"
#include "search/recommendation.h"
#include "search/trial.h"

namespace autotune {

struct SearchOptions {
  std::optional<double> budget_seconds;  // Confirmation included.
  std::optional<size_t> max_probes;      // Distinct configs.
  std::optional<double> usable_bytes;    // The memory limit less the headroom.
  std::optional<Baseline> baseline;
  BatchLimits observed_limits;  // On the global batch that a command is seen to use.
  // False in a replay: a row's one measurement is the truth, and the fastest probed wins.
  bool confirm = true;
  std::optional<size_t> rounds;  // Of confirmation; by default as many as the budget has room for.
  uint64_t seed = 0;
  std::optional<double> min_efficiency;  // The share of its ideal rate that a winner must reach.
  Charge charge = Charge::kDevices;
};

// The first part of a search: finds the baseline, then probes what promises most until a gain has
// become unlikely or the time that is left is needed for confirming.
class Exploration {
 public:
  // Both must outlive it.
  Exploration(const Space& space, const SearchOptions& options);

  // Nothing once it has stopped.
  std::optional<Trial> Next(double elapsed_seconds);
  void Tell(const Measurement& result);
  // Takes a result of an earlier run if it bears on this search.
  void Recall(const Measurement& result);
  void Stop(Stopped reason) { stopped_ = reason; }
  // From now on, configs with more nodes are neither probed nor ranked.
  void LimitNodes(int64_t most);
  bool HasHostsFor(const Config& config) const { return Count(config, "nodes") <= most_nodes_; }

  std::optional<Stopped> stopped() const { return stopped_; }
  const std::vector<Measurement>& probes() const { return probes_; }
  const Encoding& encoding() const { return encoding_; }
  const Beliefs& beliefs() const;

  // Null if it has not been probed.
  const Measurement* Find(const Config& config) const;
  // The baseline's result: of an assumed one the largest rung that is good, else the last probed.
  const Measurement* BaselineResult() const;
  bool Fits(const Measurement& result) const;
  // It also kept to the batch limits, whatever its config says.
  bool MayWin(const Measurement& result) const;
  // Whether it reaches min_efficiency beside the leanest of these results.
  bool ScalesWell(const Measurement& result, std::span<const Measurement> results) const;
  // The probes that may win, best first. In a live search their rates are the surrogate's, which
  // takes the luck out of them.
  const std::vector<Measurement>& Ranking() const;
  // What a round of confirmation costs for these and the baseline.
  double RoundSeconds(const std::vector<Config>& finalists) const;
  // After how long a probe is taken to hang.
  double Patience(double expected_seconds) const;

 private:
  using Subset = std::function<bool(const Config&)>;

  std::vector<Measurement> Rank() const;
  std::optional<Config> NextRung() const;
  std::set<Value> NodeCounts() const;
  std::optional<Config> NextYardstick(double elapsed_seconds) const;
  std::optional<Config> NextPromising(double elapsed_seconds);
  void PlanLastLooks();
  std::optional<Config> BestUntried(const Subset& subset, double elapsed_seconds) const;
  bool IsTooLarge(const Measurement& result) const;
  std::optional<double> LogMemoryCeiling() const;
  bool IsOpen(const Config& config) const;
  bool IsRung(const Config& config) const;
  double ReservedSeconds() const;
  double LongestRungSeconds() const;
  Trial MakeTrial(const Config& config, double elapsed_seconds) const;

  const Space& space_;
  const SearchOptions& options_;
  Encoding encoding_;
  std::vector<Measurement> probes_;
  std::map<Config, size_t> position_;
  std::vector<bool> in_space_;
  mutable std::optional<Beliefs> beliefs_;
  mutable std::optional<std::vector<Measurement>> ranking_;
  std::optional<Stopped> stopped_;
  std::deque<Subset> last_looks_;
  int64_t most_nodes_ = std::numeric_limits<int64_t>::max();
  int64_t least_charged_ = std::numeric_limits<int64_t>::max();  // In the space.
};

}  // namespace autotune
