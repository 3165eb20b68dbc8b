#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "probes/workloads/job.h"
#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "tuner/tuning/trial_runner.h"

namespace autotune {

// Why the flags or switches of some knobs cannot be used.
struct Objection {
  Config changes;
  std::string reason;
  bool is_from_audit = false;  // They work, and change the training.
};

// Then the flags are right, and only today's split may win.
bool IsOfSplit(const Objection& objection);

// `left` are the routes once the knob's own has been dropped.
Finding FindingOfDropped(const Objection& objection, const std::string& knob, const Route& route,
                         const Routes& left);

// Nothing if the probe ran with every value that a flag or a switch was to give it.
std::optional<Objection> ReadBack(const Job& job, const Measurement& probe);

// Makes sure that the flags and switches which autotune has found do what they should, and no more.
// It runs trials of its own for that.
class Vetting {
 public:
  // Both must outlive it.
  Vetting(const Job& job, TrialRunner& runner) : job_(job), runner_(runner) {}

  // Objects if a flag or a switch had no effect in the probe, or made it fail.
  std::optional<Objection> Examine(const Measurement& probe);

  // Objects unless each config is the same training as today's, but for what the user has allowed.
  std::optional<Objection> Audit(std::vector<Config> configs);

  // The knobs of the config whose changes have passed an audit.
  std::vector<std::string> Audited(const Config& config) const;

  // What was learnt of the knob no longer holds, since it now takes another route.
  void Forget(const std::string& knob);

 private:
  // It gives what is wrong with a run that has these changes, or "".
  using Test = std::function<std::string(const Config& changes)>;
  // `reason` is what the test gives for all the changes together.
  static Objection Blame(const Config& changes, std::string reason, const Test& test);

  const Config& Today() const { return job_.problem.baseline->candidates.back(); }
  bool IsTrusted(const std::string& knob, const Value& value) const;
  Config ChangesToAudit(const Config& config) const;
  Objection SparingAskedWorkers(Objection objection, const Config& audited) const;
  bool AuditsInFp32() const;
  std::optional<Measurement> RunAudited(const Config& changes, Auditing auditing);
  void RunToday();
  std::string DifferenceInTraining(const Config& changes);

  const Job& job_;
  TrialRunner& runner_;
  // The changes that have run well, and whether a process has also been started with each.
  std::map<std::pair<std::string, Value>, bool> have_run_;
  std::set<std::pair<std::string, Value>> audited_;
  std::optional<Measurement> today_;
  std::optional<Measurement> nudged_;
  bool has_failed_in_fp32_ = false;
};

}  // namespace autotune
