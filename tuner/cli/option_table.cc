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
      {"gpu_file", "YAML", "More types, in the form of configs/gpus.yaml", "The GPUs", plan},
      {"price", "PRICES", "Of one GPU for an hour, for each type", "The GPUs", plan},

      {"hf_model", "DIR|NAME",
       "A folder with a config.json, or a name on the Hub. No weights are read", kTransformersGroup,
       plan},
      {"method", "full|lora", "LoRA adapts the attention's projections (default: full)",
       kTransformersGroup, plan},
      {"lora_rank", "N", "The rank of LoRA's matrices (default 16)", kTransformersGroup, plan},
      {"weights", "fp32|bf16|fp16",
       "The type of the weights, and so of the optimizer's state (default: fp32)",
       kTransformersGroup, plan},
      {"attention", "sdpa|eager", "By default sdpa, where the model has it", kTransformersGroup,
       plan},

      {"model", "NAME", "`autotune models` lists them; a tune takes several, with commas",
       kModelGroup, selecting},
      {"image_size", "PIXELS", "Height and width of the images", kModelGroup, selecting},
      {"seq_len", "TOKENS", "Sequence length", kModelGroup, selecting},
      {"classes", "N", "Classes, or a language model's vocabulary", kModelGroup, tracing},
      {"projection_layers", "N", "Of SimCLR's head: 2 or 3", kModelGroup, tracing},
      {"optimizer", "sgd|adam|adamw", "By default the model's usual", kModelGroup, tracing},
      {"data", "DIR", "Real images, in a folder for each class", kModelGroup, tracing},
      {"model_file", "FILE", "A TorchScript module. Loading it runs its code", kModelGroup,
       tracing},
      {"input", "SHAPE[:DTYPE]", "One sample of its argument: 3x224x224, 128:int64; repeatable",
       kModelGroup, tracing},
      {"loss", "cross_entropy|mse|bce|output", "By default as its output suggests", kModelGroup,
       tracing},

      {"replay", "CSV", "A recorded table stands in for the hardware", "Workload", timing},
      {"job", "YAML", "Take options from a file; flags win", "Workload", with_knobs},

      {"allow",
       "CHANGES",
       "What may change in the training: precision, batch, order",
       kCommandGroup,
       {"tune", "check", "run", "export", "plan"}},
      {"switches", "on|off", "Find its flags, and switch what has none (default: on)",
       kCommandGroup, probing},
      {"live_trials", "on|off", "Let one start of it serve many trials (default: on)",
       kCommandGroup, tune},
      {"env", "NAME=VALUE", "A variable for the command; it may hold placeholders", kCommandGroup,
       tracing},
      {"map", "KNOB:VALUE=ARGS", "A value stands for arguments: 'precision:bf16=--amp'",
       kCommandGroup, tracing},
      {"probe_args", "ARGS", "Added to the command in probes only", kCommandGroup, tracing},
      {"samples_per_step", "N", "Overrides the count, for all replicas; also 2*global_batch",
       kCommandGroup, probing},
      {"metric", "REGEX", "Read the speed off its output; one group around the number",
       kCommandGroup, probing},
      {"metric_unit", "UNIT", "samples/s (default), steps/s, s/step or ms/step", kCommandGroup,
       probing},
      {"keep", "DIR", "Probes' writes to this folder last, as for a download", kCommandGroup,
       tracing},
      {"allow_writes", "", "Run probes without the sandbox", kCommandGroup, tracing},
      {"rehearse", "on|off", "Cut an epoch short to meet what follows (default: in a sandbox)",
       kCommandGroup, probing},
      {"watch", "TIME", "The longest look for what is rare (default in a tune: 12s or more)",
       kCommandGroup, timing},
      {"synthetic_args", "ARGS", "Its switch for synthetic data; the two runs are compared",
       kCommandGroup, timing},
      {"compare_model", "NAME", "Time this built-in model beside it", kCommandGroup, timing},

      {"soak", "TIME", "How long to train (default 20s; twice that for slow steps)", "Pre-flight",
       check},
      {"time_limit", "TIME", "For the whole run (default: what the Slurm job has left)",
       "Pre-flight", check},
      {"checkpoint_dir", "DIR", "Gets a test write, and must have room", "Pre-flight", check},
      {"checkpoint_size", "SIZE", "Of one (default: the weights and the optimizer's state)",
       "Pre-flight", check},
      {"checkpoints", "N", "How many are kept at once (default 2)", "Pre-flight", check},

      {"to",
       "TARGET",
       "python, env, torchrun, sbatch, transformers, lightning, deepspeed or tf_cnn_benchmarks",
       "Output",
       {"export"}},

      {"from", "FILE", "A measurement table or a tuned file", "Prediction", predict},
      {"steps", "N", "Also forecast a run of N optimizer steps", "Prediction", forecasting},
      {"samples", "N", "Also forecast a run over N samples an epoch", "Prediction", forecasting},
      {"epochs", "E", "The epochs of that run (default 1)", "Prediction", forecasting},

      {"gpus", "N", "Use up to N GPUs a node (default: all); a plan is for N in all (default 1)",
       "Hardware", tracing},
      {"cpus", "N", "Use up to N CPUs a node (default: all that are granted)", "Hardware", probing},
      {"device", "cpu|cuda", "cuda never falls back to the CPU", "Hardware", probing},

      {"launcher", "slurm|mpi", "By default slurm in an allocation, and mpi with --hosts",
       "Several nodes", starting},
      {"hosts", "A,B", "The hosts for MPI", "Several nodes", starting},
      {"interface", "NAME", "The network interface (default: that of the route to the hosts)",
       "Several nodes", starting},
      {"min_efficiency", "SHARE", "Keep to layouts that scale at least this well, as in 70%",
       "Limits", tune},
      {"global_batch", "N", "Hold batch_size x accumulation x replicas at N", "Limits", tracing},
      {"max_global_batch", "N", "Keep that product at or below N", "Limits", tracing},
      {"budget", "TIME", "Time for the whole tune (default 5m; more for a slow command)", "Limits",
       tune},
      {"max_probes", "N", "Try at most N distinct configs", "Limits", tune},
      {"confirm_rounds", "N", "Rounds of confirmation (default: until the winner is known)",
       "Limits", tune},
      {"probe_timeout", "TIME", "For one probe, once started (default: 3m a step)", "Limits",
       tracing},
      {"startup_timeout", "TIME", "For one probe to start (default 2m; for a command 10m)",
       "Limits", tracing},
      {"memory_limit", "SIZE", "Per GPU, or for all processes on a CPU (default: what is free)",
       "Limits", probing},
      {"host_memory_limit", "SIZE", "Host memory of a job on GPUs", "Limits", probing},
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
                     "Knobs (32 pins, 32,64 lists, 8..512 is a range)", with_knobs});
  }
  const std::string knobs = table.back().group;
  table.insert(
      table.end(),
      {{"set", "KNOB=VALUES", "The same for any knob, by name", knobs, with_knobs},
       {"baseline",
        "KNOB=VALUE",
        "What you run today; repeat for each knob",
        knobs,
        {"tune", "plan"}},
       {"at", "CSV", "Take the configs from a table's rows", knobs, {"measure", "predict"}},
       {"rounds", "N", "Time every config N times, taking turns", "Run", {"measure"}},
       {"seed", "N", "For the data, the weights and the search (default 0)", "Run", probing},
       {"store", "DIR", "Where probes are kept (default ~/.local/state/autotune)", "Run",
        selecting},
       {"fresh", "", "Do not use stored probes", "Run", timing},
       {"dry_run", "", "Show the plan and run nothing", "Run", {"tune", "measure", "run"}},
       {"output",
        "FILE",
        "The file to write (a tune names it after workload and hardware)",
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
      {"tune", "Find the fastest config, and confirm it (the default command)",
       "  autotune -- python train.py --bs 32\n"
       "  autotune --model resnet18 --image-size 32 --global-batch 256 --budget 1m\n"
       "  autotune --model vgg16 --gpus 2\n"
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
      {"check", "Pre-flight: will a long run fit, stay finite and end in time?",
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
      {"export", "Give the tuned settings in another tool's words",
       "  autotune export tuned.yaml --to deepspeed -o ds.json", "FILE"},
      {"report", "Write a tuned file as one HTML page",
       "  autotune report tuned.yaml -o report.html", "FILE"},
      {"predict", "Estimate configs that were not run, from a table or a tuned file",
       "  autotune predict --from table.csv --replicas 8 --samples 1281167 --epochs 90\n"
       "  autotune predict --from table.csv --at points.csv"},
      {"results", "List what the store knows, and the best config for a model here",
       "  autotune results --model resnet18 --image-size 32"},
      {"models", "List the built-in models", "  autotune models --json"},
      {"hardware", "Show what this process may use", "  autotune hardware --json"},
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
