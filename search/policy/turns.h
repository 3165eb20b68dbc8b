#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "search/domain/liveness.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "search/policy/confirmation.h"

namespace autotune {

// Gets the rounds of a confirmation with as few starts as it can. The finalists are started afresh,
// which shows all that they do beside their steps. Then they take short turns, so that a drift of
// the host meets all alike. A pass has one turn of each.
//
// Where they differ only in live knobs, they share one process, and each pass is a round. Otherwise
// each keeps its own process, a few passes make a round, and the next round has new processes.
// Where no turns can be taken, the starts themselves are the round.
class Turns {
 public:
  // The confirmation must outlive it. `probes` has an earlier result of each finalist.
  Turns(Confirmation& confirmation, std::vector<Measurement> probes, Liveness liveness);

  // Nothing when the confirmation has all its rounds.
  std::optional<Trial> Next() const;
  // Each returns the runs that the confirmation has got from it.
  std::vector<Measurement> Tell(const Measurement& result);
  // The present processes take no more turns.
  std::vector<Measurement> EndTurns();

  // True if something has run for a round that the confirmation has not got yet.
  bool IsWithinRound() const;

 private:
  using Pass = std::vector<Measurement>;  // It is in the order of `playing_`.

  void StartAnew();
  std::optional<size_t> NextToStart() const;
  bool StartsBeside() const;
  std::vector<Measurement> Starts() const;
  size_t WhoseTurn() const;
  std::vector<Measurement> TellStart(size_t place, const Measurement& result);
  std::vector<Measurement> TellTurn(const Measurement& result);
  bool HasEnoughPasses() const;
  std::vector<double> LogRatios(size_t place) const;
  double LeadBeyondSearch(size_t place) const;
  bool PassesAgreeWithStarts() const;
  std::vector<Measurement> RoundOfEachPass();
  std::vector<Measurement> RoundOfAllPasses();
  std::vector<Measurement> RoundOfStarts();
  void AddCostOfStarts(std::vector<Measurement>& round);

  Confirmation& confirmation_;
  std::vector<Measurement> probes_;
  std::vector<double> searched_rates_;  // Of the probes as they were first given.
  Liveness liveness_;
  bool may_start_beside_ = true;

  // The rest describes the present processes.
  std::vector<size_t> playing_;                     // The finalists that have not failed.
  std::vector<std::optional<Measurement>> starts_;  // It is in the same order.
  bool shares_process_ = false;
  bool takes_turns_ = false;
  bool has_paid_for_starts_ = false;
  std::vector<Pass> passes_;  // The confirmation has not got these yet.
  Pass pass_;                 // It is under way, and in the order of its turns.
  size_t passes_done_ = 0;
};

}  // namespace autotune
