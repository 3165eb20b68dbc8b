#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.h"
#include "search/domain/step_trace.h"

namespace autotune {

// What autotune asks of its worker on the command line, and what the worker prints in answer. The
// worker shares this header, so it may need nothing but the JSON library.

// What the worker trains. A size of 0 stands for the model's default.
struct ModelSettings {
  std::string model;
  std::string model_file;  // TorchScript, in place of `model`.
  int64_t classes = 0;
  std::string data;  // A folder of images, in place of random ones.
  int64_t image_size = 0;
  std::string input;  // SHAPE:dtype[:values] for each argument of the file, with spaces between.
  std::string loss;
  std::string optimizer;
  int64_t projection_layers = 0;
  int64_t seq_len = 0;
};

// The store's file names depend on the order of these keys.
template <typename Visitor>
void Fields(Visitor& v, ModelSettings& settings) {
  v.IfSet("model", settings.model);
  v.IfSet("model_file", settings.model_file);
  v.IfSet("classes", settings.classes);
  v.IfSet("data", settings.data);
  v.IfSet("image_size", settings.image_size);
  v.IfSet("input", settings.input);
  v.IfSet("loss", settings.loss);
  v.IfSet("optimizer", settings.optimizer);
  v.IfSet("projection_layers", settings.projection_layers);
  v.IfSet("seq_len", settings.seq_len);
}

// What one rank is started with, beside the knobs of its first config.
struct RankSetup : ModelSettings {
  std::string task = "train";  // Or soak, which also tells of sizes and precision, or all_reduce.
  uint64_t seed = 0;
  std::string device = "cpu";
  int rank = 0;
  std::string rendezvous;             // On one node, a new file. It makes a group even of one rank.
  std::string address = "127.0.0.1";  // Of this node. Nothing listens on any other.
  std::string master_address;         // On several nodes, where rank 0 listens.
  int master_port = 0;
  std::optional<int64_t> until_step;  // If set, it waits there until it is allowed to go on.
};

template <typename Visitor>
void Fields(Visitor& v, RankSetup& setup) {
  Fields(v, static_cast<ModelSettings&>(setup));
  v.Always("task", setup.task);
  v.Always("seed", setup.seed);
  v.Always("device", setup.device);
  v.Always("rank", setup.rank);
  v.IfSet("rendezvous", setup.rendezvous);
  v.Always("address", setup.address);
  v.IfSet("master_address", setup.master_address);
  v.IfSet("master_port", setup.master_port);
  v.IfSet("until_step", setup.until_step);
}

// A row of the worker's catalog; models/catalog.h explains the fields.
struct ModelInfo {
  std::string name;
  std::string summary;
  int64_t parameters = 0;
  int64_t image_size = 0;
  int64_t seq_len = 0;
  int64_t classes = 0;
  int64_t projection_layers = 0;
  int64_t min_image_size = 0;
  int64_t max_seq_len = 0;
  int64_t customary_batch = 0;
  std::string optimizer;
  bool convolutional = false;
  int64_t batch_norm_stride = 0;
};

template <typename Visitor>
void Fields(Visitor& v, ModelInfo& model) {
  v.Always("name", model.name);
  v.Always("summary", model.summary);
  v.Always("parameters", model.parameters);
  v.Always("image_size", model.image_size);
  v.Always("seq_len", model.seq_len);
  v.Always("classes", model.classes);
  v.Always("projection_layers", model.projection_layers);
  v.Always("min_image_size", model.min_image_size);
  v.Always("max_seq_len", model.max_seq_len);
  v.Always("customary_batch", model.customary_batch);
  v.Always("optimizer", model.optimizer);
  v.Always("convolutional", model.convolutional);
  v.Always("batch_norm_stride", model.batch_norm_stride);
}

// The answer to --describe: what autotune cannot know without libtorch.
struct WorkerDescription {
  int version = 0;  // Of the protocol.
  std::string torch;
  bool cuda_build = false;
  int64_t cuda_devices = 0;
  std::string cuda_error;      // Why no kernel runs on the first GPU.
  double gpu_total_bytes = 0;  // This and the next are that GPU's, and 0 if PyTorch does not tell.
  double gpu_free_bytes = 0;
  std::vector<std::string> knobs;  // Those that its request takes. Version 1 does not say.
  bool can_trace = false;
  std::vector<ModelInfo> models;
};

template <typename Visitor>
void Fields(Visitor& v, WorkerDescription& worker) {
  v.Required("version", worker.version);
  v.Required("torch", worker.torch);
  v.Required("cuda_build", worker.cuda_build);
  v.Required("cuda_devices", worker.cuda_devices);
  v.IfSet("cuda_error", worker.cuda_error);
  v.IfSet("gpu_total_bytes", worker.gpu_total_bytes);
  v.IfSet("gpu_free_bytes", worker.gpu_free_bytes);
  v.Always("knobs", worker.knobs);
  v.IfSet("can_trace", worker.can_trace);
  v.Required("models", worker.models);
}

// The answer to --trace.
struct TraceAnswer : StepTrace {
  int version = 0;
};

template <typename Visitor>
void Fields(Visitor& v, TraceAnswer& answer) {
  v.Required("version", answer.version);
  Fields(v, static_cast<StepTrace&>(answer));
}

// The answer to --inspect: what a data folder or a model file holds.
struct Inspection {
  int version = 0;
  std::string error;  // Why it cannot be used.
  int64_t classes = 0;

  int64_t images = 0;
  size_t skipped_count = 0;
  std::vector<std::string> skipped;  // The first few files, each with the reason.

  int64_t parameters = 0;
  size_t unused_parameters = 0;
  std::string loss;
  bool convolutional = false;
  bool batch_norm = false;
};

template <typename Visitor>
void Fields(Visitor& v, Inspection& found) {
  v.Required("version", found.version);
  v.IfSet("error", found.error);
  v.Always("classes", found.classes);
  v.Always("images", found.images);
  v.Always("skipped_count", found.skipped_count);
  v.Always("skipped", found.skipped);
  v.Always("parameters", found.parameters);
  v.Always("unused_parameters", found.unused_parameters);
  v.Always("loss", found.loss);
  v.Always("convolutional", found.convolutional);
  v.Always("batch_norm", found.batch_norm);
}

}  // namespace autotune
