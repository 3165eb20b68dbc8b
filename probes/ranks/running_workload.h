#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "probes/steps/early_end.h"
#include "probes/steps/protocol.h"
#include "search/domain/measurement.h"
#include "search/domain/trial.h"

namespace autotune {

struct ProbeLimits {
  double startup_seconds = 120;   // Until the children say that they are ready.
  double probe_seconds = 180;     // From then on.
  bool per_step = true;           // Each step starts that time anew, so only a hang uses it up.
  bool insists_on_steps = false;  // It waits for one even if the output shows that none will come.
  std::optional<double> host_memory_bytes;
  std::optional<double> device_memory_bytes;  // Per GPU; set only for GPUs of a known size.
};

// What the held processes of other trials take.
struct Neighbours {
  double host_bytes = 0;
  double context_bytes = 0;  // A GPU's context, which cannot be told from their memory any more.
};

// What trials run under, and who is told of their course. Each callback may be empty.
struct Supervision {
  ProbeLimits limits;
  std::optional<Neighbours> neighbours;
  std::filesystem::path log_folder;     // The logs of failed probes are kept here.
  std::optional<LeastWork> least_work;  // A run that ends by itself before this has failed.
  std::function<void()> on_tick;        // It is called many times a second while a trial runs.
  std::function<void(const std::string&)> on_note;  // It gets what cannot wait for the result.
  // It gets each whole step, and the host memory that the ranks hold just after it. Forked
  // processes would hold `inherited_bytes` more if they shared nothing.
  std::function<void(const protocol::Step&, double host_bytes, double inherited_bytes)> on_step;
  // It gets each rank's own report of a step.
  std::function<void(const protocol::Step&)> on_report;
};

// A workload that has been started, and serves trials one after the other. It owns whatever
// processes that takes, and none of them outlives it.
class RunningWorkload {
 public:
  virtual ~RunningWorkload() = default;

  // A failure is a result too. It gives nothing only if the user interrupted the trial.
  virtual std::optional<Measurement> Run(const Trial& trial) = 0;

  // The workload has been started anew, since its first run showed more of it. This goes on with
  // the processes that `earlier` holds from that run, whose config is now known as `config`.
  virtual void TakeOver(RunningWorkload& /*earlier*/, const Config& /*config*/) {}
};

}  // namespace autotune
