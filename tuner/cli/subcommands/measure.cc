#include <algorithm>
#include <cstdint>

#include "base/json.h"
#include "base/stopwatch.h"
#include "probes/system/process/interrupt.h"
#include "probes/workloads/find_cluster.h"
#include "probes/workloads/job.h"
#include "probes/workloads/job_options.h"
#include "search/domain/measurement.h"
#include "tuner/cli/job_options.h"
#include "tuner/cli/options.h"
#include "tuner/cli/subcommands/dry_run.h"
#include "tuner/cli/subcommands/outputs.h"
#include "tuner/cli/subcommands/provide_worker.h"
#include "tuner/cli/subcommands/subcommands.h"
#include "tuner/findings/evidence.h"
#include "tuner/findings/findings.h"
#include "tuner/reporting/documents.h"
#include "tuner/reporting/live_display.h"
#include "tuner/reporting/terminal/job_text.h"
#include "tuner/reporting/terminal/print.h"
#include "tuner/reporting/terminal/results_text.h"
#include "tuner/reporting/terminal/tune_summary.h"
#include "tuner/tuning/measure.h"

namespace autotune {

int RunMeasure(const Options& options) {
  JobOptions wanted = ReadJobOptions(options);
  ProvideWorkerFor(wanted);
  const Stopwatch clock;
  wanted.common.headroom = 0;  // Nothing is recommended, so whatever runs fits.
  const int64_t rounds = options.Count("rounds", 1, 1000).value_or(1);
  const double watch_seconds = options.Seconds("watch").value_or(0);
  const bool json = options.Flag("json");
  const OutputFiles files = ReadOutputFiles(options);
  Job job = MakeJob(wanted, FindCluster(wanted));
  RequireOutputs(files, job, options);
  Announce(job);
  if (job.options.is_dry_run) {
    ShowPlan(job, options, {{"rounds", rounds}});
    return kExitDone;
  }

  FindListedKnobs(job);
  LiveDisplay display(clock, files.trace.has_value());
  const Evidence evidence = Measure(job, rounds, watch_seconds, display);
  display.Finish();
  NoteGpusUsed(evidence.probes, job);
  const Findings findings = Diagnose(evidence);
  if (json) {
    Print(stdout, Dump(MeasureDocument(evidence, findings), 2) + '\n');
  } else {
    Print(stdout, "\n" + DescribeHardware(job.site.record) + '\n' +
                      DescribeResults(evidence.probes) + DescribeComparisons(evidence) +
                      DescribeFindings(findings));
  }
  WriteMeasurements(files, evidence.probes, display.trace());
  if (Interrupted()) return kExitInterrupted;
  return std::ranges::any_of(evidence.probes, &Measurement::ok) ? kExitDone : kExitNothingRan;
}

}  // namespace autotune
