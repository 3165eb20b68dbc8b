#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "probes/ranks/cluster/cluster.h"
#include "probes/system/hardware/gpus.h"
#include "probes/system/hardware/hardware.h"
#include "probes/workloads/job.h"
#include "probes/workloads/job_options.h"
#include "search/analysis/run_length.h"
#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/domain/observed.h"
#include "tuner/findings/evidence.h"
#include "tuner/formats/tuned_file.h"

namespace autotune {

inline constexpr const char* kLacking = "the hardware is not there";

// One step of a soak.
struct SoakStep {
  double at_seconds = 0;  // Since the start.
  double step_seconds = 0;
  double samples = 0;
  double host_bytes = 0;    // Held just after it.
  double device_bytes = 0;  // The peak so far.
  bool has_loss = false;
  double inherited_bytes = 0;  // Forked processes would hold this much more if they shared nothing.
};

struct Soak {
  Measurement result;
  std::vector<SoakStep> steps;  // Those before the rehearsal.
  double device_bytes = 0;      // The peak, with the rehearsal.
};

// The options of `check`, after they have been parsed.
struct PreflightOptions {
  JobOptions job;
  std::optional<TunedFile> file;  // Its config has the changes that flags make.
  size_t gpus_needed = 0;  // On each node. A job that sees more and is not from a file uses them.
  std::optional<double> soak_seconds;
  RunLength length;
  bool has_epochs = false;  // They were given, which is enough where an epoch's length can be seen.
  std::optional<double> time_limit_seconds;
  std::optional<std::string> checkpoint_folder;
  std::optional<double> checkpoint_bytes;
  std::optional<int64_t> checkpoints;
};

// What a pre-flight knows. It is filled in stages, and the checks only read it.
struct Preflight {
  const PreflightOptions& options;

  // What is to run.
  std::optional<Measurement> tuned;  // The file's figures, if they are of this very config.
  Config config;
  size_t gpus_needed = 0;  // On each node.

  // Where.
  std::shared_ptr<Cluster> cluster;
  Hardware hardware;  // Of a cluster, what all its hosts have.
  std::optional<double> idle_cpus;
  std::string lack;        // Why the hosts or GPUs that it needs cannot be had, and the remedy.
  std::string violation;   // Why the config cannot run.
  std::optional<Job> job;  // None if there is a lack.
  std::vector<Gpu> gpus;   // Those in use, on all hosts.
  // For each of them, as it was before the soak, with this host's throttling during it.
  std::vector<GpuHealth> health;

  // What running it showed.
  std::optional<Measurement> all_reduce;
  std::string no_all_reduce;  // Why there is none.
  std::optional<Soak> soak;
  std::string no_soak;
  std::optional<Measurement> second_run;  // After a soak that was slow.
  std::vector<Comparison> comparisons;    // Runs without what slowed the soak.

  // The plan's figures, if the file is an estimate of this very config.
  const ConfigEstimate* estimate() const;
  // The soak, if its steps ran to the end.
  const Soak* good_soak() const { return soak && soak->result.ok() ? &*soak : nullptr; }
  // Why a check that needs a good soak has none.
  std::string WhyNoGoodSoak() const { return soak ? "the training did not run through" : no_soak; }
  // The config, with the knobs that are none of its own as the command was seen to set them.
  Config RealConfig() const;
  // A fact of the soak, or else of the tuned file's run. 0 if neither has it.
  int64_t Seen(std::optional<int64_t> Observed::* fact) const;
};

// From the tuned file, or from the flags. It runs nothing, unless a listed knob has to be found in
// the command. Throws InputError.
Preflight PlanPreflight(const PreflightOptions& options);

// Runs the all-reduce, the soak and, if need be, a second run, and says a line before each. It
// returns false if the user interrupted.
using Say = std::function<void(const std::string& line)>;
bool Exercise(Preflight& preflight, const Say& say);

}  // namespace autotune
