#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "probes/ranks/running_workload.h"
#include "probes/system/process/process_tree.h"
#include "probes/workloads/common/route.h"
#include "probes/workloads/common/site.h"
#include "probes/workloads/common/workload_record.h"
#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "search/space/survey.h"

namespace autotune {

// What tells one workload from another in files.
struct Description {
  std::string name;  // Fit for a file name.
  WorkloadRecord record;
  // Each is "" or a fingerprint, which changes when the user's code or input files do.
  std::string code;
  std::string files;
  std::string sandbox;  // What keeps its probes from changing files; "" if it changes none.
  Routes routes;        // Only a command has them.
  std::string columns;  // Of a table: how each was read, in whole lines.
};

// Another workload that is timed once beside the best config.
struct Companion {
  enum Kind : uint8_t { kSyntheticData, kBuiltInModel, kWithoutDebugging, kWithoutAutocast };

  Kind kind;
  std::string label;  // It completes "the same config ...".
  std::function<std::unique_ptr<RunningWorkload>(const Supervision&)> start;
  // Its config, from the run that it is compared with.
  std::function<Config(const Measurement&)> config_like = [](const Measurement& run) {
    return run.config;
  };
};

// What is to be trained: a model, a user's command or a recorded table. Callers ask its survey for
// the property that they need, and never ask which of the three it is.
class Workload {
 public:
  virtual ~Workload() = default;

  virtual const Site& site() const = 0;

  // Its knobs, how they are bound, and its traits. This runs no training.
  virtual Survey TakeSurvey() const = 0;

  // Makes sure that configs like this one can be started. It is called once the problem is posed,
  // and before Describe and Start. Throws InputError.
  virtual void Prepare(const Config& /*example*/) {}

  virtual Description Describe() const = 0;

  // Processes are started by the first trial that needs them.
  virtual std::unique_ptr<RunningWorkload> Start(const Supervision& supervision) const = 0;

  virtual std::vector<Companion> Companions() const { return {}; }

  // Serves a trial that asks for a trace, which is then among what was observed. It gives nothing
  // only if the user interrupted.
  virtual std::optional<Measurement> RunTraced(const Trial& trial,
                                               const Supervision& supervision) const {
    return Start(supervision)->Run(trial);
  }

  // Takes the run that its survey asked for. The site and the survey may then differ.
  virtual void Learn(const Measurement& /*first_run*/) {}

  // Gives up the flag or the switch that was found for a knob. Another may take its place.
  virtual void DropRoute(KnobName /*knob*/) {}

  // What the user would type to train with this config, if there is such a command.
  virtual std::optional<Command> CommandFor(const Config& /*config*/) const { return std::nullopt; }
};

}  // namespace autotune
