#include "probes/workloads/model/model_choice.h"

#include <algorithm>
#include <filesystem>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/given.h"
#include "base/humanize.h"
#include "base/input_error.h"
#include "base/names.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "base/units.h"
#include "probes/workloads/model/model_file.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> ChosenOf(const char* kind, const ModelOptions::Typed& typed,
                                    const std::vector<std::string>& choices) {
  if (!typed) return std::nullopt;
  return WithOrigin(*typed,
                    [&](const std::string& text) { return ParseChoice(kind, text, choices); });
}

ModelChoice BuiltIn(const ModelOptions& options, const WorkerInfo& worker) {
  Refuse(options.inputs.empty() ? options.loss : options.inputs.front(),
         "it goes with --model-file");
  std::vector<std::string> names;
  names.reserve(worker.models.size());
  for (const ModelInfo& model : worker.models) names.push_back(model.name);
  const ModelInfo& model =
      *std::ranges::find(worker.models, ChosenOf("model", options.name, names), &ModelInfo::name);

  const auto size = [&](const ModelOptions::Typed& typed, int64_t usual, int64_t least,
                        int64_t most) {
    if (usual == 0) Refuse(typed, model.name + " has no such size");
    if (!typed) return usual;
    return WithOrigin(*typed,
                      [&](const std::string& text) { return ParseCount(text, least, most); });
  };
  ModelSettings settings{model.name};
  settings.image_size = size(options.image_size, model.image_size, model.min_image_size, 1 << 14);
  settings.seq_len = size(options.seq_len, model.seq_len, 1, model.max_seq_len);
  settings.classes = size(options.classes, model.classes, 2, 1 << 24);
  settings.projection_layers = size(options.projection_layers, model.projection_layers, 2, 3);
  return {model, settings};
}

ModelChoice Scripted(const ModelOptions& options, const WorkerInfo& worker) {
  constexpr const char* kNeedless = "the file and --input say what the model is";
  Refuse(options.name, kNeedless);
  for (const ModelSize& size : kModelSizes) Refuse(options.*size.option, kNeedless);
  const fs::path path = options.file->value;
  RequireTorchScript(path);
  std::vector<std::string> inputs;
  inputs.reserve(options.inputs.size());
  for (const Given<std::string>& input : options.inputs)
    inputs.push_back(WithOrigin(input, ParseInputSpec));
  if (inputs.empty()) {
    throw InputError(
        "--model-file needs --input with one sample's shape, as in --input 3x224x224, for each "
        "argument of forward");
  }
  ModelSettings settings{
      .model_file = fs::absolute(path).lexically_normal(),
      .input = fmt::format("{}", fmt::join(inputs, " ")),
      .loss =
          ChosenOf("loss", options.loss, {"cross_entropy", "mse", "bce", "output"}).value_or("")};
  const Inspection found = InspectWithWorker(
      worker, settings,
      fmt::format("{} cannot be trained on --input {}", path.string(), settings.input));
  settings.loss = found.loss;
  std::vector<Finding> warnings;
  if (const size_t unused = found.unused_parameters; unused > 0) {
    warnings.push_back(
        {"unused_parameters",
         fmt::format("{} of the module get no gradient from its first output, and are not trained.",
                     Plural(unused, "parameter tensor"))});
  }
  const std::string name = Slug(path.stem().string());
  ModelInfo model{.name = name.empty() ? "model" : name,
                  .parameters = found.parameters,
                  .classes = found.classes,
                  .customary_batch = 32,
                  .optimizer = "sgd",
                  .convolutional = found.convolutional,
                  .batch_norm_stride = found.batch_norm ? 1 : 0};
  // It takes images if its one input is a colour square, and its output a row of classes.
  const std::vector<std::string> sizes = Split(Split(inputs.front(), ':').front(), 'x');
  if (inputs.size() == 1 && inputs.front().ends_with(":float32") && sizes.size() == 3 &&
      sizes[0] == "3" && sizes[1] == sizes[2] && model.classes > 0) {
    model.image_size = std::stol(sizes[1]);
  }
  return {model, settings, 0, FileStamp(path), warnings};
}

void AddData(const ModelOptions& options, const WorkerInfo& worker, ModelChoice& choice) {
  constexpr size_t kMostNamed = 10;
  if (choice.model.image_size == 0) {
    Refuse(options.data,
           "it holds images in classes, which " + choice.model.name + " does not take");
  }
  const std::string& given = options.data->value;
  const std::string folder = fs::absolute(given).lexically_normal();
  const Inspection found =
      InspectWithWorker(worker, {.data = folder}, "cannot use --data " + given);
  choice.images = found.images;
  const int64_t classes = found.classes;
  std::vector<std::string> skipped = found.skipped;
  skipped.resize(std::min(skipped.size(), kMostNamed));
  const size_t count = found.skipped_count;
  const std::string named =
      fmt::format("{}{}", fmt::join(skipped, "; "), count > kMostNamed ? "; and more" : "");
  if (choice.images == 0) {
    throw InputError(
        fmt::format("--data {} holds no image that can be used. It needs a folder for each class, "
                    "with JPEG or PNG files (not TFRecords){}",
                    given, count > 0 ? ". Skipped: " + named : ""));
  }
  if (count > 0) {
    choice.warnings.push_back({"skipped_files", fmt::format("{} of the data skipped: {}.",
                                                            Plural(count, "file"), named)});
  }
  if (choice.settings.classes > 0 && !options.classes) {
    choice.settings.classes = std::max<int64_t>(2, classes);
  }
  const int64_t outputs =
      choice.settings.classes > 0 ? choice.settings.classes : choice.model.classes;
  if (outputs > 0 && outputs < classes) {
    throw InputError(
        fmt::format("--data {} has {} classes, and the model only {}", given, classes, outputs));
  }
  choice.settings.data = folder;
  choice.files += fmt::format(" {} {}", choice.images + count, FileStamp(folder));
}

}  // namespace

ModelChoice ChooseModel(const ModelOptions& options, const WorkerInfo& worker) {
  ModelChoice choice = options.file ? Scripted(options, worker) : BuiltIn(options, worker);
  choice.settings.optimizer = ChosenOf("optimizer", options.optimizer, {"sgd", "adam", "adamw"})
                                  .value_or(choice.model.optimizer);
  if (options.data) AddData(options, worker, choice);
  return choice;
}

}  // namespace autotune
