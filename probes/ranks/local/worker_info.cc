#include "probes/ranks/local/worker_info.h"

#include <fmt/format.h>

#include <variant>

#include "base/input_error.h"
#include "base/strings.h"
#include "probes/steps/protocol.h"
#include "probes/system/installation.h"
#include "probes/system/installed_torch.h"

namespace autotune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ModelInfo, name, summary, parameters, image_size,
                                                seq_len, classes, projection_layers, min_image_size,
                                                max_seq_len, customary_batch, optimizer,
                                                convolutional, batch_norm_stride)

namespace {

// Null if it gave no answer; `output` then has what it said.
nlohmann::json AskWorker(Command worker, const std::vector<std::string>& arguments,
                         std::string& output) {
  constexpr double kTimeoutSeconds = 600;  // libtorch and data can be slow to read from a network.
  worker.arguments.insert(worker.arguments.end(), arguments.begin(), arguments.end());
  const Captured answer = Capture(worker, kTimeoutSeconds);
  output = Trim(answer.output);
  // The libraries may print warnings around the one line of JSON.
  for (const std::string& line : Split(answer.output, '\n')) {
    auto json = nlohmann::json::parse(line, nullptr, false);
    if (answer.succeeded && json.is_object() && json.value("version", 0) == protocol::kVersion)
      return json;
  }
  return nullptr;
}

WorkerInfo FindWorker() {
  const std::string chosen = Environment("AUTOTUNE_WORKER");
  const Command program =
      chosen.empty()
          ? Command{{OwnProgram().replace_filename("autotune-probe")}, TorchEnvironment()}
          : Command{{chosen}};
  std::string output;
  const nlohmann::json json = AskWorker(program, {"--describe"}, output);
  if (json.is_null()) {
    throw InputError(fmt::format(
        "the worker {} does not answer. If PyTorch has changed, build or install autotune again; "
        "or set AUTOTUNE_WORKER to another. Tuning a command of your own needs no worker.\n{}",
        program.arguments.front(), output));
  }
  return {program, json.at("torch"), json.at("cuda_build"), json.at("cuda_devices"),
          json.at("models")};
}

}  // namespace

const WorkerInfo& DescribeWorker() {
  static const WorkerInfo kWorker = FindWorker();
  return kWorker;
}

std::string CudaProblem(const WorkerInfo& worker) {
  if (!worker.cuda_build) return "the worker was built against a PyTorch without CUDA";
  return worker.cuda_devices > 0 ? "" : "PyTorch finds no GPU (is the driver older than its CUDA?)";
}

nlohmann::json InspectWithWorker(const WorkerInfo& worker, const Config& settings,
                                 const std::string& trouble) {
  std::string output;
  nlohmann::json found = AskWorker(worker.program, {"--inspect", WorkerRequest(settings)}, output);
  if (!found.is_null() && !found.contains("error")) return found;
  // TorchScript puts the cause after a listing of the code.
  const std::string cause(Trim(found.is_null() ? output : found["error"].get<std::string>()));
  const bool has_listing = cause.find("Traceback of TorchScript") != std::string::npos;
  throw InputError(trouble + ": " + (has_listing ? Split(cause, '\n').back() : cause));
}

std::string WorkerRequest(const Config& fields) {
  nlohmann::json request;
  for (const auto& [name, value] : fields) {
    nlohmann::json& field = request[name];
    std::visit([&](const auto& held) { field = held; }, value);
  }
  return request.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace autotune
