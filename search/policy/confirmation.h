#pragma once

#include <optional>
#include <vector>

#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/domain/statistics.h"

namespace autotune {

inline constexpr size_t kLeastRounds = 3;

struct Speedup {
  double ratio = 1;
  std::optional<Interval> interval;  // 95%. Exact figures have none.

  bool proven() const { return interval && interval->low > 1; }
};

// Times a few configs again, in turns, for at most a number of rounds that is fixed beforehand. The
// probes that chose them play no part: the best of many noisy probes is too good to be true.
class Confirmation {
 public:
  // If the rounds may be doubled, the intervals are wider, so that they hold at both looks.
  Confirmation(std::vector<Config> finalists, size_t rounds, bool may_double = false);

  // Asks for as many rounds again as are done. It does so at most once, and says whether it did.
  bool DoubleRounds();

  // Nothing when all rounds are done. A finalist that has failed takes no more turns.
  std::optional<Config> Next() const;
  void Tell(const Measurement& result);

  // Those that every finalist has finished.
  size_t rounds_done() const;
  // A finalist for each run that is still needed for the least rounds.
  std::vector<Config> RunsNeeded() const;
  const std::vector<Config>& finalists() const { return finalists_; }

  // Its failure, or the pool of its runs in those rounds, of which there must be two.
  Measurement Result(size_t finalist) const;

  // From the paired ratios of two finalists that have not failed, with an interval that holds
  // for all the finalists' comparisons with `reference` together.
  Speedup Compare(size_t finalist, size_t reference) const;

 private:
  bool HasFailed(size_t finalist) const;

  std::vector<Config> finalists_;
  size_t rounds_;
  bool may_double_;
  double risk_;  // That the intervals of one look do not all hold.
  std::vector<std::vector<Measurement>> runs_;
};

}  // namespace autotune
