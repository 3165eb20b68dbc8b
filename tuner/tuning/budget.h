#pragma once

#include <optional>
#include <string>

#include "probes/workloads/job.h"
#include "search/domain/measurement.h"
#include "tuner/tuning/observer.h"

namespace autotune {

inline constexpr double kDefaultBudgetSeconds = 300;

// How a tune's time is shared between the search, with its confirmation, and what a command's flags
// and switches need beside it: the audits, a try of the compiler, and the offers.
struct Budget {
  std::optional<double> search_seconds;  // It is absent if there is no limit on time.
  double spare_seconds = 0;
  bool is_fixed = false;  // The user has set it. Otherwise the spare seconds are only an estimate.
  double seconds_for_offers = 0;  // The part of the spare seconds that one look at each takes.

  std::optional<double> Total() const {
    return search_seconds ? std::optional(*search_seconds + spare_seconds) : std::nullopt;
  }

  // The time that the search is not to pay for, where so much has gone to other trials. Once it has
  // explored, a fixed budget leaves the confirmation all but a look at each offer.
  double SecondsBeside(double spare_seconds_used, bool has_explored) const;

  // How long a probe that compiles may take, or 0 if there is no time for one.
  double SecondsToCompile(double probe_seconds, double spare_seconds_used) const;

  // These leave a fixed budget as it is, and tell the observer why any other grows.
  void AddToSearch(double seconds, const std::string& reason, TuningObserver& observer);
  void AddToSpare(double seconds, const std::string& reason, TuningObserver& observer);
  // For a probe that came after the search had planned its time.
  void MakeRoomToConfirm(const Measurement& probe, const Measurement& baseline,
                         double elapsed_seconds, TuningObserver& observer);
};

// For a budget that the user has set. If it leaves no time for a probe and its audit, this drops
// the flags and switches that would need one, says so, and returns true.
bool LeaveOutWhatCannotBeAudited(double seconds_left, Job& job, TuningObserver& observer);

// A budget that is not fixed grows to what the job's first run shows to be needed. The
// observer is told how long the tune should take.
Budget PlanBudget(const Job& job, std::optional<double> seconds, bool is_fixed,
                  TuningObserver& observer);

}  // namespace autotune
