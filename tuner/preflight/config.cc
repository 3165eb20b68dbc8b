#include <string>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/machine.h"
#include "search/domain/parallelism.h"
#include "search/space/rules.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {

Check CheckConfig(const Preflight& preflight) {
  if (!preflight.violation.empty())
    return {Grade::kFail, "It cannot run: " + preflight.violation + "."};
  if (!preflight.job) return Skipped(kLacking);
  const Config config = preflight.RealConfig();
  const Machine& machine = preflight.job->site.machine;
  const std::string use = fmt::format(
      "{} x ({} + {}) on {}", Plural(PerNode(Count(config, knob::kReplicas), config), "replica"),
      Plural(Count(config, knob::kThreads), "thread"),
      Plural(Count(config, knob::kWorkers, 0), "worker"),
      Plural(machine.cpus, "CPU") + (preflight.cluster ? " of each node" : ""));
  if (!Oversubscribes(config, machine, preflight.job->traits()))
    return {Grade::kPass, "The settings go together: " + use + "."};
  // A tune may have found that it pays, as with workers that mostly wait.
  if (preflight.tuned && preflight.options.file->record.hardware.cpus <= machine.cpus) {
    return {Grade::kPass, "It runs " + use + ", as when it was tuned."};
  }
  // Workers that a command starts of its own accord mostly wait, unless there are very many.
  Config without_workers = config;
  without_workers.erase(knob::kWorkers);
  if (!preflight.config.contains(knob::kWorkers) &&
      !Oversubscribes(without_workers, machine, preflight.job->traits())) {
    const bool are_many = CpusUsed(config, preflight.job->traits()) > 2 * machine.cpus;
    return {are_many ? Grade::kWarn : Grade::kPass,
            "It runs " + use + (are_many ? ", so they may wait for each other." : ".")};
  }
  const std::string& limit = preflight.job->site.record.cpus_limited_by;
  return {Grade::kFail, fmt::format("It runs {}{}, so they would wait for each other. Lower "
                                    "threads or workers, or ask for {}.",
                                    use, limit.empty() ? "" : " (limited by " + limit + ")",
                                    Plural(CpusUsed(config, preflight.job->traits()), "CPU"))};
}

}  // namespace autotune
