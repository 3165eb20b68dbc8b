#include "tuner/cli/option_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "search/domain/knob_table.h"

namespace autotune {
namespace {

std::vector<OptionSpec> MakeOptionTable() {
  const std::vector<std::string> tune{"tune"};
  const std::vector<std::string> timing{"tune", "measure"};
  const std::vector<std::string> probing{"tune", "measure", "check"};
  const std::vector<std::string> starting{"tune", "measure", "check", "run"};
  const std::vector<std::string> check{"check"};
  const std::vector<std::string> forecasting{"predict", "check", "plan"};
  const std::vector<std::string> selecting{"tune", "measure", "check", "results", "plan"};
  const std::vector<std::string> predict{"predict"};
  const std::vector<std::string> with_knobs{"tune", "measure", "check", "predict", "plan"};
  const std::vector<std::string> plan{"plan"};
  const std::vector<std::string> tracing{"tune", "measure", "check", "plan"};
  std::vector<OptionSpec> table = {
      {"on", "GPUS", "The types of GPU to plan for, with commas", "The GPUs", plan},
      {"list", "", "List the types that are known", "The GPUs", plan},
      {"gpu_file", "YAML", "A file that adds types of GPU, or changes them", "The GPUs", plan},
      {"price", "PRICES", "The price of one GPU for an hour, for each type", "The GPUs", plan},

      {"hf_model", "DIR|NAME",
       "A folder with a config.json, or a name on the Hub. No weights are read", kTransformersGroup,
       plan},
      {"method", "full|lora", "LoRA adapts the attention's projections (default: full)",
       kTransformersGroup, plan},
      {"lora_rank", "N", "The rank of LoRA's matrices (default 16)", kTransformersGroup, plan},
      {"weights", "fp32|bf16|fp16",
       "The type of the weights, and so of the optimizer's state (default: fp32)",
       kTransformersGroup, plan},
      {"attention", "sdpa|eager", "The attention kernel (default: sdpa, where the model has it)",
       kTransformersGroup, plan},

      {"model", "NAME", "A built-in model; `autotune models` lists them", kModelGroup, selecting},
      {"image_size", "PIXELS", "Height and width of the images", kModelGroup, selecting},
      {"seq_len", "TOKENS", "Sequence length", kModelGroup, selecting},
      {"classes", "N", "Classes, or a language model's vocabulary", kModelGroup, tracing},
      {"projection_layers", "N", "The layers of SimCLR's head: 2 or 3", kModelGroup, tracing},
      {"optimizer", "sgd|adam|adamw", "The optimizer (default: the model's usual one)", kModelGroup,
       tracing},
      {"data", "DIR", "Real images, in a folder for each class", kModelGroup, tracing},
      {"model_file", "FILE", "A TorchScript module. Loading it runs its code", kModelGroup,
       tracing},
      {"input", "SHAPE[:DTYPE]",
       "The shape of one sample, as in 3x224x224 or 128:int64; repeat it for each argument",
       kModelGroup, tracing},
      {"loss", "cross_entropy|mse|bce|output",
       "The loss (default: the one that suits the module's output)", kModelGroup, tracing},

      {"replay", "CSV", "Use the rows of this table instead of running anything", "Workload",
       timing},
      {"job", "YAML", "Take options from this file, unless a flag sets them", "Workload",
       with_knobs},

      {"allow",
       "CHANGES",
       "Let the training change in its precision, batch or order",
       kCommandGroup,
       {"tune", "check", "run", "export", "plan"}},
      {"switches", "on|off",
       "Find the script's flags, and change settings that have none (default: on)", kCommandGroup,
       probing},
      {"live_trials", "on|off", "Time many configs in one start of the script (default: on)",
       kCommandGroup, tune},
      {"env", "NAME=VALUE", "Set a variable for the command. It may hold placeholders",
       kCommandGroup, tracing},
      {"map", "KNOB:VALUE=ARGS",
       "Pass these arguments for a knob's value, as in 'precision:bf16=--amp'", kCommandGroup,
       tracing},
      {"probe_args", "ARGS", "Add these arguments to the command in probes only", kCommandGroup,
       tracing},
      {"samples_per_step", "N",
       "The samples of a step on all replicas, as in 256 or 2*global_batch", kCommandGroup,
       probing},
      {"metric", "REGEX", "Read the speed from the command's output, with one group", kCommandGroup,
       probing},
      {"metric_unit", "UNIT",
       "The unit of that figure: samples/s (default), steps/s, s/step or ms/step", kCommandGroup,
       probing},
      {"keep", "DIR", "Keep what probes write to this folder, such as a download", kCommandGroup,
       tracing},
      {"allow_writes", "", "Run probes without the sandbox", kCommandGroup, tracing},
      {"rehearse", "on|off",
       "End an epoch early, to time what follows it (default: on in a sandbox)", kCommandGroup,
       probing},
      {"watch", "TIME",
       "How long to watch a config for rare stalls (default in a tune: 12s or more)", kCommandGroup,
       timing},
      {"synthetic_args", "ARGS",
       "Also time the command with these arguments, which select synthetic data", kCommandGroup,
       timing},
      {"compare_model", "NAME", "Also time this built-in model with the same settings",
       kCommandGroup, timing},

      {"soak", "TIME", "How long to train (default 20s; twice that for slow steps)", "Pre-flight",
       check},
      {"time_limit", "TIME", "The time that the run may take (default: the Slurm job's)",
       "Pre-flight", check},
      {"checkpoint_dir", "DIR", "Test that this folder can be written, and has room", "Pre-flight",
       check},
      {"checkpoint_size", "SIZE",
       "The size of one checkpoint (default: the weights and the optimizer's state)", "Pre-flight",
       check},
      {"checkpoints", "N", "How many checkpoints are kept at once (default 2)", "Pre-flight",
       check},

      {"to",
       "TARGET",
       "python, env, torchrun, sbatch, transformers, lightning, deepspeed or tf_cnn_benchmarks",
       "Output",
       {"export"}},

      {"from", "FILE", "A measurement table or a tuned file", "Prediction", predict},
      {"steps", "N", "Forecast a run of N optimizer steps", "Prediction", forecasting},
      {"samples", "N", "Forecast a run with N samples in an epoch", "Prediction", forecasting},
      {"epochs", "E", "The epochs of that run (default 1)", "Prediction", forecasting},

      {"gpus", "N", "Use up to N GPUs on each node, or plan for N in all", "Hardware", tracing},
      {"cpus", "N", "Use up to N CPUs a node (default: all that are granted)", "Hardware", probing},
      {"device", "cpu|cuda", "Where to train. With cuda, a missing GPU is an error", "Hardware",
       probing},

      {"launcher", "slurm|mpi",
       "What starts the ranks (default: slurm in an allocation, and mpi with --hosts)",
       "Several nodes", starting},
      {"hosts", "A,B", "The hosts for MPI", "Several nodes", starting},
      {"interface", "NAME", "The network interface (default: that of the route to the hosts)",
       "Several nodes", starting},
      {"min_efficiency", "SHARE", "Keep to layouts that scale at least this well, as in 70%",
       "Limits", tune},
      {"global_batch", "N", "Hold batch_size x accumulation x replicas at N", "Limits", tracing},
      {"max_global_batch", "N", "Keep that product at or below N", "Limits", tracing},
      {"budget", "TIME", "Time for the whole tune (default: 5m, more for a slow script)", "Limits",
       tune},
      {"max_probes", "N", "Try at most N distinct configs", "Limits", tune},
      {"confirm_rounds", "N", "Rounds of confirmation (default: until the winner is known)",
       "Limits", tune},
      {"probe_timeout", "TIME", "How long a probe may train (default: 3m for each step)", "Limits",
       tracing},
      {"startup_timeout", "TIME",
       "How long a probe may take to start (default: 2m, and 10m for a command)", "Limits",
       tracing},
      {"memory_limit", "SIZE",
       "The memory of each GPU, or of all processes on a CPU (default: what is free)", "Limits",
       probing},
      {"host_memory_limit", "SIZE", "The host memory that a job on GPUs may use", "Limits",
       probing},
      {"headroom",
       "SHARE",
       "Memory that the winner must leave free (default 10%)",
       "Limits",
       {"tune", "check", "plan"}},
  };
  for (const Knob& knob : KnobTable()) {
    if (knob.searched == nullptr) continue;
    const std::string choices = fmt::format(": {}", fmt::join(knob.choices, ", "));
    table.push_back({knob.name, "VALUES", knob.help + (knob.choices.empty() ? "" : choices),
                     "Knobs (give one value, a list such as 32,64, or a range such as 8..512)",
                     with_knobs});
  }
  const std::string knobs = table.back().group;
  table.insert(
      table.end(),
      {{"set", "KNOB=VALUES", "Give the values of any knob by its name, your own included", knobs,
        with_knobs},
       {"baseline",
        "KNOB=VALUE",
        "What you run today; repeat for each knob",
        knobs,
        {"tune", "plan"}},
       {"at", "CSV", "Take the configs from a table's rows", knobs, {"measure", "predict"}},
       {"rounds", "N", "Time every config N times, taking turns", "Run", {"measure"}},
       {"seed", "N", "The seed of the data, the weights and the search (default 0)", "Run",
        probing},
       {"store", "DIR", "Where probes are kept (default ~/.local/state/autotune)", "Run",
        selecting},
       {"fresh", "", "Do not use stored probes", "Run", timing},
       {"dry_run", "", "Show the plan and run nothing", "Run", {"tune", "measure", "run"}},
       {"output",
        "FILE",
        "The file to write. Without it, export prints and the others choose a name",
        "Output",
        {"tune", "export", "report", "plan"}},
       {"report", "FILE", "Also write the result as an HTML page", "Output", {"tune", "plan"}},
       {"trace", "FILE", "Write each rank's steps and phases for Perfetto", "Output", timing},
       {"csv", "FILE", "Write the probes as a measurement table", "Output", timing},
       {"json",
        "",
        "Print one JSON document",
        "Output",
        {"tune", "measure", "check", "predict", "plan", "export", "results", "models",
         "hardware"}}});
  return table;
}

}  // namespace

bool OptionSpec::AppliesTo(const std::string& command) const {
  return std::ranges::count(commands, command) > 0;
}

std::string OptionSpec::flag() const {
  std::string flag = "--" + name;
  std::ranges::replace(flag, '_', '-');
  return flag;
}

const std::vector<SubcommandSpec>& SubcommandTable() {
  static const std::vector<SubcommandSpec> kCommands = {
      {"tune", "Find the fastest config and confirm it (the default command)",
       "  autotune -- python train.py --bs 32\n"
       "  autotune --allow precision --budget 10m -- python train.py\n"
       "  autotune --model vgg16 --gpus 2\n"
       "  autotune --model resnet18 --image-size 32 --global-batch 256 --budget 1m\n"
       "  autotune --model-file net.pt --input 3x224x224 --data images/\n"
       "  autotune -- python train.py --bs {batch_size=32} -j {workers=0}\n"
       "  autotune --model resnet50 --hosts ant,bee --min-efficiency 70%\n"
       "  autotune --replay table.csv --max-probes 6",
       "", true},
      {"measure", "Time exactly these configs, with no search",
       "  autotune measure --model resnet18 --image-size 32 --batch-size 32,64 --csv table.csv\n"
       "  autotune measure --num_gpus=2 --batch_size=64 --model=vgg16 "
       "--variable_update=replicated\n"
       "  autotune measure --batch-size 32,64 -- python train.py --bs {batch_size}",
       "", true},
      {"check", "Check that a long run will fit, stay finite and end in time",
       "  autotune check tuned.yaml --checkpoint-dir out --steps 100000\n"
       "  autotune check --model resnet50 --gpus 2 --batch-size 64 --soak 10m",
       "FILE", true},
      {"plan", "Estimate memory, speed and cost on GPUs that are not here",
       "  autotune plan --on a100-80gb --gpus 2 --model vgg16\n"
       "  autotune plan --on l4,h100 --hf-model mistral/ --seq-len 4096 --method lora --weights "
       "bf16\n"
       "  autotune plan --on rtx3090 --price 0.30 -- python train.py\n"
       "  autotune plan --list",
       "", true},
      {"run", "Start your command with the tuned settings",
       "  autotune run tuned.yaml -- --epochs 90", "FILE", true},
      {"export", "Write the tuned settings as Python, or for another tool",
       "  autotune export tuned.yaml --to deepspeed -o ds.json", "FILE"},
      {"report", "Write a tuned file as one HTML page",
       "  autotune report tuned.yaml -o report.html", "FILE"},
      {"predict", "Estimate configs that were not run, from measured ones",
       "  autotune predict --from table.csv --replicas 8 --samples 1281167 --epochs 90\n"
       "  autotune predict --from table.csv --at points.csv"},
      {"results", "List earlier results, and the best config for a model here",
       "  autotune results --model resnet18 --image-size 32"},
      {"models", "List the built-in models", "  autotune models --json"},
      {"hardware", "Show the CPUs, GPUs and memory that autotune may use",
       "  autotune hardware --json"},
      {"completion", "Print the completion script for bash, zsh or fish",
       "  source <(autotune completion bash)", "SHELL"},
  };
  return kCommands;
}

const std::vector<OptionSpec>& OptionTable() {
  static const std::vector<OptionSpec> kTable = MakeOptionTable();
  return kTable;
}

std::vector<std::string> OptionsOfGroup(const std::string& group) {
  std::vector<std::string> names;
  for (const OptionSpec& spec : OptionTable()) {
    if (spec.group == group) names.push_back(spec.name);
  }
  return names;
}

}  // namespace autotune
