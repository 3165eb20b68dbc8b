#include "tuner/job/model_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/humanize.h"
#include "base/names.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "tuner/cli/tf_cnn_flags.h"
#include "tuner/job/model_file.h"

namespace autotune {
namespace {

namespace fs = std::filesystem;

ModelChoice BuiltIn(const Options& options, const WorkerInfo& worker) {
  options.Refuse({"input", "loss"}, "it goes with --model-file");
  if (options.Text("model")->find(',') != std::string::npos) {
    throw InputError(options.subcommand + " takes one model at a time");
  }
  std::vector<std::string> names;
  names.reserve(worker.models.size());
  for (const ModelInfo& model : worker.models) names.push_back(model.name);
  const auto theirs = std::ranges::find(TfCnnModels(), options.Text("model"),
                                        &std::pair<std::string, std::string>::first);
  const auto name = theirs != TfCnnModels().end() && std::ranges::count(names, theirs->second) > 0
                        ? theirs->second
                        : options.OneOf("model", names);
  const ModelInfo& model = *std::ranges::find(worker.models, name, &ModelInfo::name);
  ModelSettings settings{model.name};
  const auto size = [&](const std::string& name, int64_t& setting, int64_t usual, int64_t least,
                        int64_t most) {
    if (usual == 0) {
      options.Refuse({name}, model.name + " has no such size");
    } else {
      setting = options.Count(name, least, most).value_or(usual);
    }
  };
  size("image_size", settings.image_size, model.image_size, model.min_image_size, 1 << 14);
  size("seq_len", settings.seq_len, model.seq_len, 1, model.max_seq_len);
  size("classes", settings.classes, model.classes, 2, 1 << 24);
  size("projection_layers", settings.projection_layers, model.projection_layers, 2, 3);
  return {model, settings};
}

ModelChoice Scripted(const Options& options, const WorkerInfo& worker, Job& job) {
  options.Refuse({"model", "image_size", "seq_len", "classes", "projection_layers"},
                 "the file and --input say what the model is");
  const fs::path path = options.Text("model_file").value_or("");
  RequireTorchScript(path);
  const std::vector<std::string> inputs = options.List("input", ParseInputSpec);
  if (inputs.empty()) {
    throw InputError(
        "--model-file needs --input with one sample's shape, as in --input 3x224x224, for each "
        "argument of forward");
  }
  ModelSettings settings{
      .model_file = fs::absolute(path).lexically_normal(),
      .input = fmt::format("{}", fmt::join(inputs, " ")),
      .loss = options.OneOf("loss", {"cross_entropy", "mse", "bce", "output"}).value_or("")};
  const Inspection found = InspectWithWorker(
      worker, settings,
      fmt::format("{} cannot be trained on --input {}", path.string(), settings.input));
  settings.loss = found.loss;
  if (const size_t unused = found.unused_parameters; unused > 0) {
    job.warnings.push_back(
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
  return {model, settings, 0, FileStamp(path)};
}

void AddData(const Options& options, const WorkerInfo& worker, ModelChoice& choice, Job& job) {
  constexpr size_t kMostNamed = 10;
  if (choice.model.image_size == 0) {
    options.Refuse({"data"},
                   "it holds images in classes, which " + choice.model.name + " does not take");
  }
  const std::string given = options.Text("data").value_or("");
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
    job.warnings.push_back({"skipped_files", fmt::format("{} of the data skipped: {}.",
                                                         Plural(count, "file"), named)});
  }
  if (choice.settings.classes > 0 && !options.Has("classes")) {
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

ModelChoice ChooseModel(const Options& options, const WorkerInfo& worker, Job& job) {
  ModelChoice choice =
      options.Has("model_file") ? Scripted(options, worker, job) : BuiltIn(options, worker);
  // `momentum` is the name that tf_cnn_benchmarks has for this SGD.
  choice.settings.optimizer =
      options.Text("optimizer") == "momentum"
          ? "sgd"
          : options.OneOf("optimizer", {"sgd", "adam", "adamw"}).value_or(choice.model.optimizer);
  if (options.Has("data")) AddData(options, worker, choice, job);
  return choice;
}

}  // namespace autotune
