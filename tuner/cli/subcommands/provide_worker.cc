#include "tuner/cli/subcommands/provide_worker.h"

#include <variant>

#include "probes/system/first_use/worker_program.h"
#include "tuner/reporting/terminal/build_progress.h"

namespace autotune {

void ProvideWorker() {
  BuildProgress progress;
  BuildWorker(progress);
}

void ProvideWorkerFor(const JobOptions& job) {
  const auto* command = std::get_if<CommandOptions>(&job.workload);
  const bool compares = command != nullptr && command->compared_model;
  if (compares || std::holds_alternative<ModelOptions>(job.workload)) ProvideWorker();
}

}  // namespace autotune
