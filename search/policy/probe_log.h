#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/measurement.h"
#include "search/domain/objective.h"
#include "search/policy/cost_model.h"
#include "search/policy/planner.h"
#include "search/policy/search_options.h"
#include "search/space/space.h"
#include "search/surrogate/features.h"

namespace autotune {

// The probes of a search, and what follows from them: the surrogate, the baseline and the ranking.
class ProbeLog {
 public:
  // Both must outlive it.
  ProbeLog(const Space& space, const SearchOptions& options);

  // A good result replaces an earlier one of the same config.
  void Tell(const Measurement& result);
  // Takes a result of an earlier run if it bears on this search.
  void Recall(const Measurement& result);
  // From now on, configs with more nodes are neither open nor ranked.
  void LimitNodes(int64_t most);
  bool HasHostsFor(const Config& config) const {
    return Count(config, knob::kNodes) <= most_nodes_;
  }

  const std::vector<Measurement>& probes() const { return probes_; }
  const Encoding& encoding() const { return encoding_; }
  const Surrogates& surrogates() const;

  // Null if it has not been probed.
  const Measurement* Find(const Config& config) const;
  // The baseline's result: of an assumed one the largest candidate that is good, else the last
  // probed.
  const Measurement* BaselineResult() const;
  // What an assumed baseline may cost in each round of the confirmation.
  double PlannedBaselineSeconds() const;
  // One that costs somewhat more than was foreseen is still used.
  double LongestBaselineSeconds() const { return 1.3 * PlannedBaselineSeconds(); }
  // The objective's rule, on the hosts that are left.
  bool MayWin(const Measurement& result) const;

  // The probes that may win, fastest first. Unless figures are exact, each is rated halfway between
  // its own figure and the surrogate's.
  const std::vector<Rated>& Ranking() const;

  // What a round of confirmation costs for these and the baseline.
  double RoundSeconds(const std::vector<Config>& finalists,
                      double (*cost)(const Measurement&) = SecondsToConfirm) const;

  // What it takes at least to confirm this probe against the baseline, in such rounds.
  double RoundsToPayFor(const Measurement& probe) const;

  // True if the latest probe's process waits, and can switch to it.
  bool NeedsNoStart(const Config& config) const;

  // It has not been probed, and no probe rules it out.
  bool IsOpen(const Config& config) const;
  bool IsBaselineCandidate(const Config& config) const;
  bool CoversSpace() const;

 private:
  std::vector<Rated> Rank() const;

  const Space& space_;
  const SearchOptions& options_;
  Encoding encoding_;
  std::vector<Measurement> probes_;
  std::map<Config, size_t> position_;
  std::vector<bool> in_space_;
  std::optional<Config> held_;
  mutable std::optional<Surrogates> surrogates_;
  mutable std::optional<std::vector<Rated>> ranking_;
  int64_t most_nodes_ = std::numeric_limits<int64_t>::max();
};

}  // namespace autotune
