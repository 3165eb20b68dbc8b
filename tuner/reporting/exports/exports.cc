#include "tuner/reporting/exports/exports.h"

#include <algorithm>

#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

// Values that every tool has unless it is told otherwise.
bool IsPlain(const std::string& knob, const ExportSource& source) {
  const Knob* row = FindKnob(knob);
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
    if (!left_out.Mentions(knob) && (carried.Mentions(knob) || !source.user_command->Takes(knob))) {
      taken_.insert(knob);
    }
  }
}

std::vector<std::string> Settings::Left() const {
  std::vector<std::string> knobs = KnobsInOrder(source.config);
  std::erase_if(knobs, [&](const std::string& knob) {
    return taken_.contains(knob) || !HasEffect(knob, source.config) || IsPlain(knob, source);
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
