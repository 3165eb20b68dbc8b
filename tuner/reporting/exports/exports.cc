#include "tuner/reporting/exports/exports.h"

#include <algorithm>

#include "search/space/rules.h"

namespace autotune {
namespace {

// Values that every tool has unless it is told otherwise.
bool IsPlain(const std::string& knob, const Config& config) {
  static const Config kPlain{{"accumulation", 1},
                             {"replicas", 1},
                             {"nodes", 1},
                             {"precision", "fp32"},
                             {"layout", "contiguous"},
                             {"allocator", "default"},
                             {"strategy", "replicated"},
                             {"parameter_device", "gpu"}};
  return kPlain.contains(knob) && kPlain.at(knob) == config.at(knob);
}

std::string Advice(const std::string& knob, const ExportSource& source) {
  if (knob == "threads" || knob == "allocator") return "`export --to env` gives its variables";
  if (knob == "replicas" || knob == "nodes") return "the launcher does; see `export --to torchrun`";
  if (source.user_command) {
    return source.user_command->Takes(knob) ? "`autotune run` passes it to the command"
                                            : "the command sets it itself";
  }
  if (knob == "layout") return "move model and images to memory_format=torch.channels_last";
  return "set it in your training script";
}

}  // namespace

std::optional<int64_t> Settings::TakeCount(const std::string& knob) {
  if (!source.config.contains(knob) || !HasEffect(knob, source.config)) return std::nullopt;
  taken_.insert(knob);
  return Count(source.config, knob);
}

std::string Settings::TakeWord(const std::string& knob, const std::set<std::string>& expressible) {
  std::string word = Text(source.config, knob);
  if (!expressible.contains(word) || !HasEffect(knob, source.config)) return "";
  taken_.insert(knob);
  return word;
}

void Settings::TakeCommand(bool arguments) {
  taken_.insert({"threads", "allocator"});
  if (!source.user_command) return;
  UserCommand carried = *source.user_command;
  UserCommand left_out = carried;
  left_out.environment.clear();
  (arguments ? left_out : carried).arguments.clear();
  for (const auto& [knob, value] : source.config) {
    if (!left_out.Mentions(knob) && (carried.Mentions(knob) || !source.user_command->Takes(knob))) {
      taken_.insert(knob);
    }
  }
}

std::vector<std::string> Settings::Left() const {
  std::vector<std::string> knobs = KnobsInOrder(source.config);
  std::erase_if(knobs, [&](const std::string& knob) {
    return taken_.contains(knob) || !HasEffect(knob, source.config) || IsPlain(knob, source.config);
  });
  return knobs;
}

const std::vector<ExportTarget>& ExportTargets() {
  static const std::vector<ExportTarget> kTargets{{"env", ExportEnv},
                                                  {"torchrun", ExportTorchrun},
                                                  {"sbatch", ExportSbatch},
                                                  {"transformers", ExportTransformers},
                                                  {"lightning", ExportLightning},
                                                  {"deepspeed", ExportDeepspeed},
                                                  {"tf_cnn_benchmarks", ExportTfCnnBenchmarks}};
  return kTargets;
}

Export ExportTo(const std::string& target, const ExportSource& source) {
  Settings settings(source);
  Export result{std::ranges::find(ExportTargets(), target, &ExportTarget::name)->write(settings),
                settings.lacking};
  for (const std::string& knob : settings.Left()) {
    result.not_expressed.emplace_back(knob + "=" + Text(source.config, knob), Advice(knob, source));
  }
  return result;
}

}  // namespace autotune
