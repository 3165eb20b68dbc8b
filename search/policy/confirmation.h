#pragma once

#include <optional>
#include <string>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/domain/statistics.h"
#include "search/policy/looks.h"

namespace autotune {

struct Speedup {
  double ratio = 1;
  std::optional<Interval> interval;  // 95%. Exact figures have none.
  double deviation = 0;              // Of the logarithm of one round's ratio.

  bool proven() const { return interval && interval->low > 1; }
};

std::string ToString(const Speedup& speedup);

// After so many rounds, a lead within a tie is taken for one.
inline constexpr size_t kAmpleRounds = 8;

// True if further rounds would not change who wins.
bool IsKnown(const Speedup& lead, size_t rounds);

// Times a few configs again, in turns. The probes that chose them play no part: the best of many
// noisy probes is too good to be true.
class Confirmation {
 public:
  // Without a number of rounds, the intervals are wider, so that they hold however often they are
  // looked at, and whenever the rounds are ended.
  Confirmation(std::vector<Config> finalists, std::optional<size_t> rounds);

  // No further round will come, for a reason that has nothing to do with the results. That narrows
  // the intervals.
  void Close() { rounds_ = rounds_done(); }

  // Nothing when all rounds are done. A finalist that has failed takes no more turns.
  std::optional<Config> Next() const;
  void Tell(const Measurement& result);
  // Each takes a whole round. `doubt` is the half-width of the logarithm of a ratio, for an error
  // that the first has in common with all passes in that process, and the second has by itself.
  void TellPassInOneProcess(const std::vector<Measurement>& round, double doubt);
  void TellTurnsOfProcesses(const std::vector<Measurement>& round, double doubt);

  // True once there are the least rounds. Processes that took turns can be judged sooner.
  bool CanJudge() const;
  bool HasFailed(size_t finalist) const;

  // Those that every finalist has finished.
  size_t rounds_done() const;
  // What the latest of them took, if no run of the next has been made yet.
  std::optional<double> SecondsOfLatestRound() const;
  // A finalist for each run that is still needed for the least rounds.
  std::vector<Config> RunsNeeded() const;
  const std::vector<Config>& finalists() const { return finalists_; }

  // Its failure, or the pool of its runs in those rounds. It needs CanJudge().
  Measurement Result(size_t finalist) const;

  // From the paired ratios of two finalists that have not failed, with an interval that holds
  // for all the finalists' comparisons with `reference` together.
  Speedup Compare(size_t finalist, size_t reference) const;

 private:
  double HalfWidth(const std::vector<double>& log_ratios) const;

  std::vector<Config> finalists_;
  size_t rounds_;
  double risk_;                 // That one comparison's interval does not hold.
  std::optional<Looks> looks_;  // Only where the rounds were not fixed.
  std::vector<std::vector<Measurement>> runs_;
  double common_doubt_ = 0;
  std::vector<double> doubts_of_turns_;  // For each round in which processes took turns.
};

}  // namespace autotune
