#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/input_error.h"
#include "base/names.h"
#include "probes/ranks/running_workload.h"
#include "probes/workloads/table/replay.h"
#include "probes/workloads/table/table.h"
#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/parallelism.h"
#include "search/space/baseline.h"
#include "search/space/space.h"
#include "tuner/cli/option_table.h"
#include "tuner/cli/options.h"
#include "tuner/job/job.h"

namespace autotune {

void DescribeReplayJob(const Options& options, Job& job) {
  std::vector<std::string> meaningless = OptionsOfGroup(kModelGroup);
  meaningless.insert(meaningless.end(), {"cpus", "device", "host_memory_limit", "at", "rounds",
                                         "launcher", "hosts", "interface", "trace"});
  options.Refuse(meaningless,
                 "it has no meaning in a replay, where the table stands for model and hardware");
  const std::filesystem::path path = options.Text("replay").value_or("");
  const std::vector<Measurement> rows = MergeRepeats(ReadTable(path));
  const std::vector<std::string> knobs = KnobsInOrder(rows.front().config);
  const ChoicesByKnob choices = options.Knobs(knobs);
  const std::optional<int64_t> gpus = options.Count("gpus");
  const auto allowed = [&](const Config& config) {
    return job.batch_limits.Allow(GlobalBatch(config)) && (!gpus || DevicesUsed(config) <= *gpus) &&
           std::ranges::all_of(choices, [&](const auto& knob) {
             return knob.second.Allows(config.at(knob.first));
           });
  };

  Space all;
  for (const Measurement& row : rows) {
    all.Add(row.config);
    if (allowed(row.config)) job.space.Add(row.config);
  }
  if (job.space.size() == 0) {
    throw InputError("no row of " + path.string() + " keeps to the given knobs and batch limits");
  }
  if (const Config given = options.BaselineKnobs(knobs); !given.empty()) {
    Baseline baseline = BaselineAmong(all, given);
    baseline.may_win = allowed(baseline.candidates.back());
    job.baseline = baseline;
  }

  job.name = Slug(path.stem().string());
  if (job.name.empty()) job.name = "replay";
  job.workload = {{"replay", path.string()}};
  job.hardware = {{"device", "replay"}};
  job.limits.device_memory_bytes = options.Bytes("memory_limit");
  job.make_probe = [rows](const Supervision&) { return std::make_unique<RunningTable>(rows); };
}

}  // namespace autotune
