#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "probes/ranks/cluster/cluster.h"
#include "probes/ranks/running_workload.h"
#include "probes/workloads/common/common_options.h"
#include "probes/workloads/common/site.h"
#include "probes/workloads/common/workload.h"
#include "probes/workloads/job_options.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "search/domain/objective.h"
#include "search/domain/workload_traits.h"
#include "search/space/problem.h"
#include "search/space/survey.h"

namespace autotune {

// A workload with the problem that it poses. All of it has been checked before anything trains.
struct Job {
  CommonOptions options;
  std::shared_ptr<Workload> workload;
  Site site;
  Survey survey;
  Description description;
  Problem problem;
  Objective objective;
  std::vector<Finding> warnings;         // They are printed first, and kept among the findings.
  std::optional<Measurement> first_run;  // If it succeeded.
  std::vector<Config> too_large;  // A trace has ruled out these batch sizes, and all larger ones.

  const WorkloadTraits& traits() const { return survey.traits; }
  Supervision supervision() const {
    return {.limits = site.limits, .log_folder = options.store_folder / "logs"};
  }
};

// `cluster` is what FindCluster gave for the same options. Throws InputError.
Job MakeJob(const JobOptions& options, const std::shared_ptr<Cluster>& cluster);

// Poses the problem again, with what a run of today's config showed. Throws InputError.
void LearnFrom(const Measurement& first_run, Job& job);

// Poses the problem again without the knob's present flag or switch. Throws InputError.
void DropRoute(KnobName knob, Job& job);

// For a job with no search: if a listed knob has no placeholder, this runs the command once to find
// its flag or switch. Throws InputError.
void FindListedKnobs(Job& job);

// For a job that had no first run: narrows its site to the GPUs that these runs used.
void NoteGpusUsed(std::span<const Measurement> runs, Job& job);

// Why the workload could not use the GPUs that are there; "" if nothing is known against it.
std::string WhyNoGpus(const JobOptions& options, const std::shared_ptr<Cluster>& cluster);

}  // namespace autotune
