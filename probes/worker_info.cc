#include "probes/worker_info.h"

#include <fmt/format.h>

#include "probes/process/process_tree.h"
#include "probes/protocol.h"
#include "search/input_error.h"
#include "search/text.h"

namespace autotune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelInfo, name, summary, parameters, image_size, seq_len,
                                   classes, min_image_size, max_seq_len, customary_batch, optimizer,
                                   convolutional, batch_norm_stride)

WorkerInfo DescribeWorker() {
  constexpr double kTimeoutSeconds = 300;  // libtorch can be slow to load from a network disk.
  std::filesystem::path path = Environment("AUTOTUNE_WORKER");
  if (path.empty()) {
    path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("autotune-probe");
  }
  const Captured answer = Capture({{path, "--describe"}, {}}, kTimeoutSeconds);
  // The libraries may print warnings around the one line of JSON.
  for (const std::string& line : Split(answer.output, '\n')) {
    const auto json = nlohmann::json::parse(line, nullptr, false);
    if (answer.succeeded && json.is_object() && json.value("version", 0) == protocol::kVersion) {
      return {path, json.at("torch"), json.at("cuda_build"), json.at("cuda_devices"),
              json.at("models")};
    }
  }
  throw InputError(fmt::format(
      "the worker {} does not answer; rebuild it, or set AUTOTUNE_WORKER to one that does:\n{}",
      path.string(), Trim(answer.output)));
}

}  // namespace autotune
