#include "probes/workloads/tracing/transformers_subject.h"

#include <filesystem>
#include <memory>
#include <thread>

#include <fmt/format.h>

#include "base/fields.h"
#include "base/names.h"
#include "base/scratch_folder.h"
#include "base/stopwatch.h"
#include "probes/ranks/local/hook_files.h"
#include "probes/ranks/local/local_ranks.h"
#include "probes/ranks/local/worker_info.h"
#include "probes/steps/protocol.h"
#include "probes/system/installed_torch.h"
#include "probes/system/process/child_log.h"
#include "probes/system/process/interrupt.h"
#include "search/domain/knobs.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

nlohmann::json SettingsAsJson(const TransformersRecord& settings, const Config& config) {
  auto json = WriteFields<nlohmann::json>(settings);
  for (const KnobName knob : {kWeightsType, kMethod}) json[knob.str()] = Text(config, knob);
  return json;
}

class TransformersTracer {
 public:
  TransformersTracer() {
    const fs::path hook = scratch_.path() / kHookName;
    WriteHook(hook);
    // The working directory is taken off the path, as it may hold a transformers.py.
    const Command command{{UsersPython(), "-c",
                           "import sys; sys.path[:] = [sys.argv[1], *filter(None, sys.path)]; "
                           "from autotune_hook.trace.transformers_step import serve; serve()",
                           hook},
                          {{"CUDA_VISIBLE_DEVICES", ""}, {"OMP_NUM_THREADS", "1"}}};
    python_.emplace(LaunchSpec{{command}}, scratch_.path());
    Await([](const nlohmann::json&) { return true; });
  }

  StepTrace Trace(const TransformersRecord& settings, const Config& config) {
    python_->Send(protocol::AsLine({{"message", protocol::kTraceEvent},
                                    {"settings", SettingsAsJson(settings, config)},
                                    {"config", KnobsAsJson(config)}}));
    StepTrace trace;
    Await([&](const nlohmann::json& event) {
      Append(ReadFields<StepTrace>(event), trace);
      return trace.is_whole;
    });
    return trace;
  }

 private:
  void Await(const std::function<bool(const nlohmann::json&)>& is_last) {
    for (;; std::this_thread::sleep_for(kTick)) {
      if (Interrupted()) throw InterruptedError();
      const RankStatus status = python_->Poll(clock_.Seconds());
      if (std::ranges::any_of(status.events, is_last)) return;
      if (!status.all_ended) continue;
      throw InputError(fmt::format(
          "--hf-model needs a Python with PyTorch and Transformers, and {} {}. AUTOTUNE_PYTHON "
          "names another.{}",
          UsersPython(), status.exits.front().exit.Describe(),
          ChildLog(scratch_.path() / kLogName, Secrets({})).LastLines()));
    }
  }

  ScratchFolder scratch_;
  Stopwatch clock_;
  std::optional<LocalRanks> python_;
};

// "models/mistral/config.json" and "mistralai/Mistral" are both named after their last folder.
std::string NameOfModel(const std::string& model) {
  fs::path path = fs::path(model).lexically_normal();
  if (path.filename().empty() || path.filename() == "config.json") path = path.parent_path();
  if (path.extension() == ".json") path.replace_extension();
  const std::string name = Slug(path.filename().string());
  return name.empty() ? "model" : name;
}

// The value that was named first, so that the first trace is of the config as given.
Config WithListed(Config config, const KnobOptions& knobs) {
  for (const KnobName knob : {knob::kBatchSize, knob::kPrecision, knob::kRecompute}) {
    if (!knobs.listed.contains(knob) || knobs.listed.at(knob).Allows(config.at(knob))) continue;
    config[knob] = ParseInDomain(*FindKnob(knob), ToString(knobs.listed.at(knob).values.front()));
  }
  return config;
}

}  // namespace

PlanSubject SubjectOfTransformers(TransformersOptions options, const KnobOptions& knobs,
                                  const OnTrace& on_trace) {
  constexpr int64_t kTrainersBatch = 8;
  TransformersRecord& settings = options.settings;
  if (std::error_code absent; fs::exists(settings.model, absent))
    settings.model = fs::absolute(settings.model).lexically_normal();
  const bool has_stage = knobs.listed.contains(knob::kZeroStage);
  PlanSubject subject{.traits = {.usual_batch = kTrainersBatch},
                      .given = {{knob::kBatchSize, kTrainersBatch},
                                {knob::kAccumulation, 1},
                                {knob::kReplicas, 1},
                                {knob::kStrategy, has_stage ? "sharded" : "replicated"},
                                {knob::kPrecision, options.weights},
                                {knob::kRecompute, "off"},
                                {knob::kFused, "off"}}};
  for (const auto& [knob, value] : subject.given) {
    subject.possible[knob] = Among(FindKnob(knob)->choices);
    subject.searched.insert(knob);
  }
  subject.given = With(subject.given, {{kWeightsType, options.weights}, {kMethod, options.method}});
  subject.possible[kWeightsType] = {{"fp32", "bf16", "fp16"}};
  subject.possible[kMethod] = {{"full", "lora"}};
  subject.possible[knob::kZeroStage] = {{2, 3}};
  subject.possible[knob::kStrategy] =
      has_stage ? Choices{{"sharded"}} : Choices{{"replicated", "sharded"}};
  if (options.weights != "fp32") subject.possible[knob::kPrecision] = {{options.weights}};

  const Config reference = WithListed(subject.given, knobs);
  on_trace("a step, with tensors that hold no data");
  const auto tracer = std::make_shared<TransformersTracer>();
  const StepTrace first = tracer->Trace(settings, reference);
  if (!first.refusal.empty())
    throw Untraceable(fmt::format("--hf-model {}: {}", settings.model, first.refusal));
  settings.seq_len = first.seq_len;
  settings.architecture = first.architecture;
  if (!first.can_recompute) subject.possible[knob::kRecompute] = {{"off"}};
  const auto trace = [=](const Config& config) {
    on_trace(ToString(Difference(config, reference)));
    return tracer->Trace(settings, config);
  };
  subject.traces = std::make_shared<Traces>(TraceSource{trace, reference, 3}, first);
  subject.description = {.name = NameOfModel(settings.model), .record = {.transformers = settings}};
  return subject;
}

UserCommand TransformersTraining(const TransformersRecord& settings, const Config& config) {
  UserCommand command{.arguments = {UsersPython()}, .directory = fs::current_path()};
  UserCommand::Words& words = command.arguments;
  if (Count(config, knob::kReplicas) > 1) {
    words.insert(words.end(), {"-m", "torch.distributed.run", "--standalone", "--nproc_per_node",
                               Text(config, knob::kReplicas)});
  }
  words.insert(words.end(), {"-m", "autotune_hook.trace.transformers_training",
                             protocol::AsLine(SettingsAsJson(settings, config)),
                             protocol::AsLine(KnobsAsJson(config))});
  return command;
}

}  // namespace autotune
