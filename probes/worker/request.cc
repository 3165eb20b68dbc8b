#include "probes/worker/request.h"

#include <nlohmann/json.hpp>

namespace autotune::worker {

Request ParseRequest(const std::string& text) {
  const auto json = nlohmann::json::parse(text);
  Request request;
  const auto read = [&](const char* key, auto& field) { field = json.value(key, field); };
  read("task", request.task);
  read("model", request.model);
  read("image_size", request.image_size);
  read("seq_len", request.seq_len);
  read("classes", request.classes);
  read("projection_layers", request.projection_layers);
  read("model_file", request.model_file);
  read("input", request.input);
  read("loss", request.loss);
  read("data", request.data);
  read("optimizer", request.optimizer);
  read("learning_rate", request.learning_rate);
  read("seed", request.seed);
  read("device", request.device);
  read("rank", request.rank);
  read("rendezvous", request.rendezvous);
  read("nodes", request.nodes);
  read("address", request.address);
  read("master_address", request.master_address);
  read("master_port", request.master_port);
  read("batch_size", request.batch_size);
  read("accumulation", request.accumulation);
  read("replicas", request.replicas);
  read("threads", request.threads);
  read("interop_threads", request.interop_threads);
  read("strategy", request.strategy);
  read("parameter_device", request.parameter_device);
  read("backend", request.backend);
  read("bucket_mb", request.bucket_mb);
  read("precision", request.precision);
  read("layout", request.layout);
  read("workers", request.workers);
  read("prefetch", request.prefetch);
  return request;
}

}  // namespace autotune::worker
