#include "probes/ranks/local/worker_info.h"

#include <fmt/format.h>

#include <variant>
#include <vector>

#include "base/strings.h"
#include "probes/steps/protocol.h"
#include "probes/system/first_use/worker_program.h"
#include "search/domain/knobs.h"

namespace autotune {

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
    const int version = json.is_object() ? json.value("version", 0) : 0;
    if (answer.succeeded && version >= protocol::kOldestVersion && version <= protocol::kVersion)
      return json;
  }
  return nullptr;
}

WorkerInfo FindWorker() {
  const Command program = WorkerProgram();
  std::string output;
  const nlohmann::json json = AskWorker(program, {"--describe"}, output);
  if (json.is_null()) {
    throw InputError(fmt::format(
        "the worker {} does not answer. If PyTorch has changed, build or install autotune again; "
        "or set AUTOTUNE_WORKER to another. Tuning a command of your own needs no worker.\n{}",
        program.arguments.front(), output));
  }
  WorkerInfo worker{ReadFields<WorkerDescription>(json), program};
  if (worker.knobs.empty()) worker.knobs = ReservedKnobNames();
  return worker;
}

}  // namespace

const WorkerInfo& DescribeWorker() {
  static const WorkerInfo kWorker = FindWorker();
  return kWorker;
}

std::string CudaProblem(const WorkerInfo& worker) {
  if (!worker.cuda_build) return "the worker was built against a PyTorch without CUDA";
  if (!worker.cuda_error.empty()) {
    return fmt::format(
        "PyTorch {} runs no kernel on them, so install a build for this driver and GPU ({})",
        worker.torch, worker.cuda_error);
  }
  return worker.cuda_devices > 0 ? "" : "PyTorch finds no GPU (is the driver older than its CUDA?)";
}

Inspection InspectWithWorker(const WorkerInfo& worker, const ModelSettings& settings,
                             const std::string& trouble) {
  std::string output;
  const nlohmann::json answer =
      AskWorker(worker.program,
                {"--inspect", protocol::AsLine(WriteFields<nlohmann::json>(settings))}, output);
  Inspection found =
      answer.is_null() ? Inspection{.error = output} : ReadFields<Inspection>(answer);
  if (!answer.is_null() && found.error.empty()) return found;
  // TorchScript puts the cause after a listing of the code.
  const std::string cause(Trim(found.error));
  const bool has_listing = cause.find("Traceback of TorchScript") != std::string::npos;
  throw InputError(trouble + ": " + (has_listing ? Split(cause, '\n').back() : cause));
}

StepTrace TraceWithWorker(const WorkerInfo& worker, ModelSettings settings, const Config& config) {
  if (!worker.can_trace) return {.refusal = "this worker is too old to trace; build it again"};
  settings.data.clear();
  auto request = WriteFields<nlohmann::json>(settings);
  for (const KnobName knob : {knob::kBatchSize, knob::kPrecision, knob::kLayout}) {
    if (config.contains(knob)) request.update(KnobsAsJson({{knob, config.at(knob)}}));
  }
  std::string output;
  const nlohmann::json answer =
      AskWorker(worker.program, {"--trace", protocol::AsLine(request)}, output);
  return answer.is_null() ? StepTrace{.refusal = output} : ReadFields<StepTrace>(answer);
}

nlohmann::json KnobsAsJson(const Config& config) {
  nlohmann::json knobs = nlohmann::json::object();
  for (const auto& [name, value] : config) {
    knobs[name] = std::visit([](const auto& held) { return nlohmann::json(held); }, value);
  }
  return knobs;
}

}  // namespace autotune
