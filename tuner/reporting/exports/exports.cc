#include "tuner/reporting/exports/exports.h"

#include <algorithm>
#include <regex>

#include "base/strings.h"
#include "probes/workloads/command/routing.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

// Values that every tool has unless it is told otherwise. The worker's on a GPU are not PyTorch's.
bool IsPlain(const std::string& knob, const ExportSource& source) {
  const Knob* row = FindKnob(knob);
  if (source.user_command && source.user_command->routes.contains(knob))
    return source.user_command->routes.at(knob).today == source.config.at(knob);
  if (knob == knob::kFused && !source.user_command) return Text(source.config, knob) == "off";
  return row != nullptr && row->DefaultOn(source.device != "cpu") == source.config.at(knob);
}

std::string Advice(const std::string& knob, const ExportSource& source) {
  const Knob* row = FindKnob(knob);
  if (row != nullptr && row->is_environment) return "`export --to env` gives its variables";
  if (knob == knob::kReplicas || knob == knob::kNodes)
    return "the launcher does; see `export --to torchrun`";
  if (source.user_command) {
    return source.user_command->Takes(knob) ? "`autotune run` passes it to the command"
                                            : "the command sets it itself";
  }
  return row != nullptr && !row->in_pytorch.empty() ? row->in_pytorch
                                                    : "set it in your training script";
}

std::string SwitchAdvice(const std::string& target) {
  return target == "python" ? "a library makes what it changes, so only `autotune run` can set it"
                            : "`export --to python` gives the lines that set it";
}

}  // namespace

std::optional<int64_t> Settings::TakeCount(KnobName knob) {
  if (!source.config.contains(knob) || !HasEffect(knob, source.config)) return std::nullopt;
  taken_.insert(knob);
  return Count(source.config, knob);
}

std::string Settings::TakeWord(KnobName knob, const std::set<std::string>& expressible) {
  std::string word = Text(source.config, knob);
  if (!expressible.contains(word) || !HasEffect(knob, source.config)) return "";
  taken_.insert(knob);
  return word;
}

void Settings::TakeCommand(bool arguments) {
  for (const Knob& knob : KnobTable()) {
    if (knob.is_environment) taken_.insert(knob.name);
  }
  if (!source.user_command) return;
  UserCommand carried = *source.user_command;
  UserCommand left_out = carried;
  left_out.environment.clear();
  (arguments ? left_out : carried).arguments.clear();
  for (const auto& [knob, value] : source.config) {
    if (const auto route = carried.routes.find(knob); route != carried.routes.end()) {
      const bool is_carried = arguments && route->second.via == Route::kFlag;
      if (is_carried || value == route->second.today) {
        taken_.insert(knob);
      } else {
        taken_.erase(knob);
      }
    } else if (!left_out.Mentions(knob) &&
               (carried.Mentions(knob) || !source.user_command->Takes(knob))) {
      taken_.insert(knob);
    }
  }
}

Config Settings::Switched() const {
  if (!source.user_command) return {};
  const Routes& routes = source.user_command->routes;
  Config changes = RoutedChanges(routes, source.config);
  std::erase_if(changes, [&](const auto& change) {
    return routes.at(change.first).via != Route::kSwitch || !HasEffect(change.first, source.config);
  });
  return changes;
}

std::vector<std::string> Settings::Left() const {
  std::vector<std::string> knobs = KnobsInOrder(source.config);
  std::erase_if(knobs, [&](const std::string& knob) {
    return taken_.contains(knob) || !HasEffect(knob, source.config) || IsPlain(knob, source);
  });
  return knobs;
}

const std::vector<ExportTarget>& ExportTargets() {
  static const std::vector<ExportTarget> kTargets{
      {.name = "python", .write = ExportPython, .mark = "# The tuned config without autotune."},
      {"env", ExportEnv, "export [A-Za-z0-9_]+=|# The tuned config"},
      {"torchrun", ExportTorchrun, R"(.*torch(run|\.distributed\.).* "\$@"$)"},
      {.name = "sbatch", .write = ExportSbatch, .mark = "#SBATCH --job-name=tuned-"},
      {"transformers", ExportTransformers,
       "[{}]+$|\"(per_device_train_batch_size|gradient_accumulation_steps|dataloader_num_workers|"
       "dataloader_prefetch_factor|ddp_bucket_cap_mb|ddp_backend|tf32|bf16|fp16|use_cpu)\":"},
      {"lightning", ExportLightning,
       "(trainer|accelerator|devices|num_nodes|benchmark|accumulate_grad_batches|precision|"
       "strategy|"
       "class_path|init_args|process_group_backend|dict_kwargs|bucket_cap_mb):"},
      {"deepspeed", ExportDeepspeed,
       "[{},]+$|\"(train_batch_size|train_micro_batch_size_per_gpu|gradient_accumulation_steps|"
       "bf16|"
       "fp16|enabled|zero_optimization|stage|reduce_bucket_size)\":"},
      {"tf_cnn_benchmarks", ExportTfCnnBenchmarks, "--.*num_gpus="}};
  return kTargets;
}

bool IsExportTo(const std::string& target, const std::string& text) {
  constexpr size_t kLongestLine = 8192;  // std::regex takes stack for each character.
  const ExportTarget& row = *std::ranges::find(ExportTargets(), target, &ExportTarget::name);
  if (row.mark != nullptr) return text.find(row.mark) != std::string::npos;
  const std::regex pattern(row.line);
  return std::ranges::all_of(Split(text, '\n'), [&](const std::string& line) {
    return line.empty() ||
           (line.size() < kLongestLine &&
            std::regex_search(line, pattern, std::regex_constants::match_continuous));
  });
}

Export ExportTo(const std::string& target, const ExportSource& source) {
  Settings settings(source);
  const ExportTarget& row = *std::ranges::find(ExportTargets(), target, &ExportTarget::name);
  Export result{row.write(settings), settings.lacking};
  if (!source.user_command && source.device == "cuda" && target != "tf_cnn_benchmarks") {
    if (!source.config.contains(knob::kFused)) {
      result.not_expressed.emplace_back("fused=on", FindKnob(knob::kFused)->in_pytorch);
    }
    if (source.workload.model.seq_len == 0) {
      result.not_expressed.emplace_back("cuDNN's benchmark mode",
                                        "set torch.backends.cudnn.benchmark = True");
    }
  }
  for (const std::string& knob : settings.Left()) {
    result.not_expressed.emplace_back(
        knob + "=" + Text(source.config, knob),
        settings.Switched().contains(knob) ? SwitchAdvice(target) : Advice(knob, source));
  }
  return result;
}

}  // namespace autotune
