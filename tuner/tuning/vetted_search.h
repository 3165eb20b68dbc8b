#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/stopwatch.h"
#include "probes/workloads/job.h"
#include "search/policy/search.h"
#include "tuner/findings/evidence.h"
#include "tuner/tuning/budget.h"
#include "tuner/tuning/observer.h"
#include "tuner/tuning/trial_runner.h"
#include "tuner/tuning/vetting.h"

namespace autotune {

// A search whose space shrinks as a command's flags and switches are found wanting. Each time, the
// job is posed again and a new Search takes over. For any other workload there is only the first.
class VettedSearch {
 public:
  using OptionsFor = std::function<SearchOptions(std::optional<double> budget_seconds)>;

  // What it is given by reference must outlive it.
  VettedSearch(Job& job, const Budget& budget, OptionsFor options_for, const Stopwatch& clock,
               TrialRunner& runner, TuningObserver& observer);

  Search& search() { return *search_; }
  const Budget& budget() const { return budget_; }

  // The search's next trial, that many seconds into the tune.
  std::optional<Trial> Ask(double elapsed_seconds);

  // Tells the search of a probe, or drops what the probe shows not to work.
  void TellProbe(const Measurement& probe);

  // Once exploring has ended, this tries what was left for last, and audits the finalists. It
  // returns true if a new search has taken over, which must then be asked again.
  bool ReviseFinalists();

  std::vector<Offer> Offers(const Evidence& evidence);
  std::vector<std::string> Audited(const Config& config) const { return vetting_.Audited(config); }
  const std::vector<Finding>& findings() const { return findings_; }

 private:
  double SecondsBeside() const;
  void BookRunsAside();
  const Config& Today() const;
  std::unique_ptr<Search> NewSearch() const;
  void SearchAnew(const std::vector<Measurement>& added);
  bool IsStillPossible(const Config& config) const;
  void Drop(const Objection& objection);
  std::optional<Measurement> TryChanges(Trial trial, const Config& changes);
  bool Revise();
  std::vector<Measurement> WhatIsLeftOf(Config leader);
  bool TryLast();
  std::vector<Config> OffersToTry() const;

  Job& job_;
  Budget budget_;
  OptionsFor options_for_;
  const Stopwatch& clock_;
  TrialRunner& runner_;
  TuningObserver& observer_;
  Vetting vetting_;
  std::vector<Config> added_;      // They were probed beside the search, and may win.
  std::set<std::string> dropped_;  // These knobs have lost a route.
  Config outdated_;  // Probes with other values of these went by a route that has been dropped.
  bool keeps_split_ = false;  // Another split of the global batch gave another gradient.
  bool has_tried_last_ = false;
  std::vector<Finding> findings_;
  std::unique_ptr<Search> search_;
};

}  // namespace autotune
