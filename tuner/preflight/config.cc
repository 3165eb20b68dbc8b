#include <fmt/format.h>

#include <cstdint>
#include <string>

#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/space/rules.h"
#include "tuner/preflight/checks.h"
#include "tuner/preflight/preflight.h"

namespace autotune {

Check CheckConfig(const Preflight& preflight) {
  if (!preflight.violation.empty())
    return {Grade::kFail, "It cannot run: " + preflight.violation + "."};
  if (!preflight.job) return Skipped(kLacking);
  const Config config = preflight.RealConfig();
  const Resources& resources = *preflight.job->resources;
  const std::string use = fmt::format(
      "{} x ({} + {}) on {}", Plural(PerNode(Count(config, "replicas"), config), "replica"),
      Plural(Count(config, "threads"), "thread"), Plural(Count(config, "workers", 0), "worker"),
      Plural(resources.cpus, "CPU") + (preflight.cluster ? " of each node" : ""));
  if (!Oversubscribes(config, resources))
    return {Grade::kPass, "The settings go together: " + use + "."};
  // A tune may have found that it pays, as with workers that mostly wait.
  if (preflight.tuned &&
      preflight.file->document["hardware"].value("cpus", int64_t{0}) <= resources.cpus) {
    return {Grade::kWarn, "It runs " + use + ", as when it was tuned."};
  }
  const std::string limit = preflight.job->hardware.value("cpus_limited_by", "");
  return {Grade::kFail, fmt::format("It runs {}{}, so they would wait for each other. Lower "
                                    "threads or workers, or ask for {}.",
                                    use, limit.empty() ? "" : " (limited by " + limit + ")",
                                    Plural(CpusUsed(config, resources), "CPU"))};
}

}  // namespace autotune
