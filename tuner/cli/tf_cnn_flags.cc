#include "tuner/cli/tf_cnn_flags.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/input_error.h"
#include "base/names.h"
#include "base/shell_words.h"
#include "base/strings.h"

namespace autotune {
namespace {

using Flags = std::vector<std::string>;

// For each flag, what it becomes; {} is its value.
const std::map<std::string, Flags>& Renamed() {
  static const std::map<std::string, Flags> kRenamed{
      {"num_gpus", {"--gpus={}", "--replicas={}"}},
      {"local_parameter_device", {"--parameter-device={}"}},
      {"num_intra_threads", {"--threads={}"}},
      {"num_inter_threads", {"--interop-threads={}"}},
      {"data_dir", {"--data={}"}},
      {"tf_random_seed", {"--seed={}"}}};
  return kRenamed;
}

// For each flag, what each of its values that has a counterpart becomes.
const std::map<std::string, std::map<std::string, Flags>>& ByValue() {
  static const std::map<std::string, std::map<std::string, Flags>> kByValue{
      {"variable_update",
       {{"replicated", {"--strategy=replicated"}},
        {"parameter_server", {"--strategy=parameter_server"}}}},
      {"all_reduce_spec", {{"nccl", {"--backend=nccl"}}, {"", {}}}},
      {"data_format", {{"nchw", {"--layout=contiguous"}}, {"nhwc", {"--layout=channels_last"}}}},
      {"data_name", {{"imagenet", {}}}},
      {"use_fp16", {{"true", {"--precision=fp16"}}, {"false", {"--precision=fp32"}}}}};
  return kByValue;
}

// They set the length of a run, its logging or its schedule, and not the work of a step.
bool IsIdle(const std::string& name) {
  static const std::set<std::string> kIdle{
      "num_batches",          "num_warmup_batches", "num_epochs",
      "display_every",        "train_dir",          "summary_verbosity",
      "save_summaries_steps", "save_model_secs",    "print_training_accuracy",
      "init_learning_rate",   "momentum",           "weight_decay",
      "allow_growth",         "benchmark_log_dir"};
  return kIdle.contains(name);
}

bool IsSwitch(const std::string& name) {
  static const std::set<std::string> kSwitches{"use_fp16",      "print_training_accuracy",
                                               "allow_growth",  "xla",
                                               "xla_compile",   "forward_only",
                                               "eval",          "mkl",
                                               "distortions",   "hierarchical_copy",
                                               "staged_vars",   "fp16_vars",
                                               "use_tf_layers", "winograd_nonfused"};
  return kSwitches.contains(name);
}

bool HasNoCounterpart(const std::string& name) {
  static const std::set<std::string> kOthers{
      "gradient_repacking", "job_name",        "ps_hosts",         "worker_hosts",  "task_index",
      "resize_method",      "gpu_thread_mode", "batch_group_size", "kmp_blocktime", "kmp_affinity"};
  return kOthers.contains(name) || (IsSwitch(name) && !IsIdle(name) && !ByValue().contains(name));
}

bool IsTheirs(const std::string& name) {
  return Renamed().contains(name) || ByValue().contains(name) || IsIdle(name) ||
         HasNoCounterpart(name);
}

Flags Translate(const std::string& name, const std::string& value) {
  if (HasNoCounterpart(name)) {
    if (IsSwitch(name) && value == "false") return {};
    throw InputError(
        fmt::format("--{} of tf_cnn_benchmarks has no counterpart here; leave it out", name));
  }
  if (Renamed().contains(name)) {
    // There, 0 threads and an empty folder are the defaults.
    if ((name.ends_with("_threads") && value == "0") || (name == "data_dir" && value.empty()))
      return {};
    Flags flags = Renamed().at(name);
    for (std::string& flag : flags) flag.replace(flag.find("{}"), 2, value);
    return flags;
  }
  const std::map<std::string, Flags>& values = ByValue().at(name);
  if (values.contains(Lower(value))) return values.at(Lower(value));
  Flags known;
  for (const auto& [text, flags] : values) known.push_back(ShellWords({text}));
  throw InputError(fmt::format("--{}={} has no counterpart here; {} has", name, value,
                               fmt::join(known, " or ")));
}

void RefuseContradiction(std::map<std::string, std::string> theirs) {
  if (Lower(theirs["all_reduce_spec"]) != "nccl" ||
      Lower(theirs["local_parameter_device"]) != "cpu")
    return;
  throw InputError(
      "--all_reduce_spec=nccl and --local_parameter_device=cpu are contradictory: NCCL reduces on "
      "the GPUs, and that keeps the parameters on the host. The two valid mixes are\n"
      "  --local_parameter_device=gpu --variable_update=replicated --all_reduce_spec=nccl\n"
      "  --local_parameter_device=cpu --variable_update=parameter_server --all_reduce_spec=''");
}

std::string AsSwitch(const std::string& value) {
  const std::string word = Lower(value);
  if (word == "1" || word == "t" || word == "true") return "true";
  return word == "0" || word == "f" || word == "false" ? "false" : value;
}

}  // namespace

std::vector<Finding> TranslateTfCnnFlags(std::vector<std::string>& arguments) {
  Flags ours;
  Flags idle;
  std::map<std::string, std::string> theirs;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    const size_t equals = std::min(argument.find('='), argument.size());
    std::string name =
        argument.starts_with("--") ? CanonicalName(argument.substr(2, equals - 2)) : "";
    std::optional<std::string> value;
    if (equals < argument.size()) value = argument.substr(equals + 1);
    if (name.starts_with("no") && IsSwitch(name.substr(2))) {
      name.erase(0, 2);
      value = "false";
    }
    const bool is_value = i > 0 && arguments[i - 1].ends_with("-args");
    if (is_value || !IsTheirs(name)) {
      ours.push_back(argument);
      continue;
    }
    if (IsSwitch(name)) value = AsSwitch(value.value_or("true"));
    if (!value && i + 1 == arguments.size()) throw InputError(argument + " needs a value");
    if (!value) value = arguments[++i];
    theirs[name] = *value;
    if (IsIdle(name)) {
      idle.push_back("--" + name);
    } else {
      std::ranges::copy(Translate(name, *value), std::back_inserter(ours));
    }
  }
  RefuseContradiction(theirs);
  arguments = ours;
  if (idle.empty()) return {};
  return {{"no_counterpart", fmt::format("Passed over, as they have no counterpart here and leave "
                                         "the work of a step as it is: {}.",
                                         fmt::join(idle, ", "))}};
}

}  // namespace autotune
