#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "search/domain/audit.h"
#include "search/domain/config.h"
#include "search/domain/gpu_report.h"
#include "search/domain/script_survey.h"
#include "search/domain/step_trace.h"
#include "search/domain/value.h"

namespace autotune {

// What a run was seen to do, as opposed to what its config asked for. A fact that was not seen is
// absent or "". docs/formats.md explains each of them.
struct Observed {
  Config knobs;  // The values that took effect.

  // How steps and samples were counted.
  std::string steps_by;
  std::string counted_by;
  std::optional<int64_t> samples_per_step;
  std::optional<int64_t> global_batch;
  std::optional<int64_t> ended_by_itself;
  std::optional<int64_t> traced_step;
  std::optional<double> metric_rounding;

  // The process.
  std::string device;
  std::string torch;
  std::string torch_by_host;
  std::string keras;  // Its version and its back end.
  std::string code;
  std::optional<int64_t> own_threads;

  // The GPUs. Files hold the first two, and not the reports that they come from.
  std::string gpus;  // Their UUIDs, with commas between.
  std::optional<int64_t> allocator_retries;
  std::vector<GpuReport> gpu_reports;  // On a cluster, those of one host.

  // The data.
  std::string dataset;
  std::optional<int64_t> dataset_size;
  std::optional<int64_t> caches_input;
  std::optional<int64_t> batch_bytes;
  std::optional<int64_t> shapes;
  std::optional<double> input_cpu_share;
  std::optional<int64_t> broken_files;
  std::string broken_file;
  std::optional<double> skipped_share;
  std::optional<int64_t> copies_by_workers;
  std::optional<int64_t> copies_by_ranks;

  // The whole run.
  std::optional<int64_t> epoch_steps;
  std::optional<int64_t> run_steps;
  std::string run_steps_by;
  std::optional<int64_t> run_may_end_early;
  std::optional<int64_t> epochs_seen;
  std::string evaluation_place;
  std::optional<int64_t> evaluation_batch;
  std::string peak_in;  // What needed most memory, unless that was an ordinary step.
  std::string doing;    // What it was at when it ended, unless that was an ordinary step.

  // The rehearsal.
  std::string rehearsal;
  std::string rehearsal_error;
  std::string not_rehearsed;
  std::optional<int64_t> epoch_cut_after;
  std::string evaluation_cut;
  std::optional<int64_t> evaluation_counts;
  std::optional<double> scanned_share;
  std::optional<int64_t> sizes_vary;
  std::string scan_error;

  // The model and its training.
  std::string debug_modes;
  std::string debug_line;
  std::optional<double> precision_slowdown;
  std::string loss_mean;
  std::optional<int64_t> batch_norm_layers;
  std::optional<int64_t> parameter_bytes;
  std::optional<int64_t> optimizer_bytes;
  std::optional<int64_t> evaluations;
  std::optional<int64_t> checkpoints;
  std::optional<int64_t> non_finite_steps;
  std::optional<double> first_loss;
  std::optional<double> fp32_loss;

  // The ranks.
  std::optional<int64_t> slowest_rank;
  std::string slowest_host;
  std::optional<double> slowest_rank_ratio;

  // The flags and switches. Files hold only the first three of these.
  std::string switch_error;
  std::string live_knobs;
  std::optional<int64_t> steps_to_execute;  // The steps_per_execution that could be tried.
  ScriptSurvey script;
  Audit audit;
  StepTrace trace;

  // A program may report any fact. Those without a field of their type are kept here.
  std::map<std::string, Value> others;

  // Takes a fact under the name that it has in events and files.
  void Set(const std::string& name, const Value& value);

  // The value that took effect, also of a knob whose name is not reserved.
  std::optional<Value> ValueOf(KnobName knob) const;

  // Every fact under that name: the knobs in their order, and then the rest by name.
  std::vector<std::pair<std::string, Value>> Facts() const;
  bool is_hooked() const { return !torch.empty() || !keras.empty(); }
  bool empty() const { return Facts().empty(); }
};

// True if its precision is clearly slower than fp32 on the hardware that it ran on.
inline bool IsEmulated(const Observed& seen) { return seen.precision_slowdown > 1.5; }

}  // namespace autotune
