#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"
#include "search/space/space.h"

namespace autotune {

// On stderr: a line for each probe, and on a terminal a bar under them.
class Progress {
 public:
  // The bar fills with time where there is a budget, and else with the count of probes.
  Progress(const Space& space, const Stopwatch& clock, std::optional<double> budget_seconds,
           size_t probes);
  ~Progress() { EraseBar(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void SetBudget(double seconds) { budget_seconds_ = seconds; }
  void Begin(const Trial& trial);
  void Tick();
  void End(const Measurement& result);
  void EraseBar() const;

 private:
  const Stopwatch& clock_;
  std::optional<double> budget_seconds_;
  size_t probes_;
  bool fancy_;
  std::vector<std::string> knobs_;
  std::vector<size_t> widths_;
  size_t done_ = 0;
  bool has_heading_ = false;
  bool confirming_ = false;
  double best_rate_ = 0;
  std::string best_;  // As the bar shows it.
  double next_drawing_ = 0;
};

}  // namespace autotune
