#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "search/domain/measurement.h"
#include "search/domain/objective.h"
#include "search/domain/trial.h"
#include "search/policy/confirmation.h"
#include "search/policy/exploration.h"
#include "search/policy/probe_log.h"
#include "search/policy/recommendation.h"
#include "search/policy/search_options.h"
#include "search/policy/turns.h"
#include "search/space/space.h"

namespace autotune {

// The whole search, confirmation included, as ask and tell. It does no I/O and has no clock, so a
// live tune, a replay and a simulation all run the same code.
//
//   while (const auto trial = search.Ask(elapsed)) search.Tell(Measure(*trial));
class Search {
 public:
  Search(Space space, SearchOptions options);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  // Before the first Ask: results of earlier runs, and how this very search ended if it did. After
  // a finished search only the confirmation is repeated. Returns how many it could use.
  size_t Resume(const std::vector<Measurement>& results, std::optional<Stopped> finished);

  // Nothing when the search is over. Each trial must be told before the next is asked for.
  std::optional<Trial> Ask(double elapsed_seconds);
  void Tell(const Measurement& result);

  // Hosts have been lost. A confirmation that needed them starts again without.
  void LimitNodes(int64_t most);

  // Ends the exploring early.
  void Stop(Stopped reason) { exploration_.Stop(reason); }

  // Why exploring ended, once it has.
  std::optional<Stopped> stopped() const { return exploration_.stopped(); }

  const std::vector<Measurement>& probes() const { return log_.probes(); }
  // The best of them so far.
  std::optional<Config> Leader() const;
  // Once exploring has ended: the configs that may yet be recommended, the likeliest first.
  std::vector<Config> Finalists() const;

  // What a gain in doubt has added to the budget, or 0.
  double added_seconds() const { return added_seconds_; }

  // Those of the confirmation that every finalist has finished.
  size_t rounds_done() const { return confirmation_ ? confirmation_->rounds_done() : 0; }
  // The lead on which the choice of the winner turns, if those rounds have left it in doubt.
  std::optional<Speedup> LeadInDoubt() const;

  // At any time. A rival wins only once the confirmation has shown it to.
  Recommendation Recommend() const;

 private:
  void PlanConfirmation(double elapsed_seconds);
  std::optional<Trial> NextRun(Confirmation& confirmation, double elapsed_seconds);
  // Nothing if too little of the budget is left for it.
  std::optional<Trial> ConfirmingTrial(const Confirmation& confirmation, double elapsed_seconds);
  void Keep(const std::vector<Measurement>& runs);
  double SecondsToSee(const Config& config) const;
  std::vector<Rated> Candidates() const;
  void KeepBaseline(const std::vector<Rated>& candidates, Recommendation& result) const;
  // It returns the comparisons that it made.
  std::vector<Speedup> Judge(const Confirmation& confirmation, Recommendation& result) const;

  // The gain of one result over another.
  using Compare = std::function<Speedup(const Measurement&, const Measurement&)>;
  void ChooseWinner(std::vector<Rated> finalists, const Compare& compare,
                    Recommendation& result) const;

  Space space_;
  SearchOptions options_;
  ProbeLog log_;
  Exploration exploration_;
  bool exploring_ = true;
  bool over_ = false;
  bool was_cut_short_ = false;  // The budget ended the latest run.
  std::optional<Confirmation> confirmation_;
  std::optional<Turns> turns_;  // It is set whenever the confirmation is.
  std::vector<Measurement> confirmation_runs_;
  double added_seconds_ = 0;
  double long_look_seconds_ = 0;            // Of each run in the first round.
  std::optional<double> settling_seconds_;  // The most that a start which was held has needed.
  std::optional<double> seconds_left_;      // When the last run of the confirmation began.
};

}  // namespace autotune
