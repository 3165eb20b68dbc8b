#pragma once

#include <cstdint>
#include <string>

namespace autotune::worker {

// What one rank is asked to train. autotune has validated the values and their mix.
struct Request {
  std::string task = "train";  // Or soak, which also tells of sizes and precision, or all_reduce.
  std::string model = "mlp";
  int64_t image_size = 0;  // 0 in a size stands for the model's default.
  int64_t seq_len = 0;
  int64_t classes = 0;
  int64_t projection_layers = 0;
  std::string model_file;  // TorchScript, in place of `model`.
  std::string input;       // For each of its arguments SHAPE:dtype[:values], with spaces between.
  std::string loss;
  std::string data;  // A folder of images, in place of random ones.
  std::string optimizer = "sgd";
  double learning_rate = 1e-4;  // Low, so that one repeated batch is not learnt into denormals.
  uint64_t seed = 0;

  std::string device = "cpu";
  int rank = 0;
  int nodes = 1;
  std::string rendezvous;             // On one node, a file that no earlier group has used.
  std::string address = "127.0.0.1";  // Of this node. Nothing listens on any other.
  std::string master_address;         // On several nodes, where rank 0 listens.
  int master_port = 0;

  int64_t batch_size = 1;
  int64_t accumulation = 1;
  int replicas = 1;
  int threads = 1;
  int interop_threads = 0;  // 0 leaves libtorch's default.
  std::string strategy = "replicated";
  std::string parameter_device = "cpu";
  std::string backend = "gloo";
  int64_t bucket_mb = 25;
  std::string precision = "fp32";
  std::string layout = "contiguous";
  int64_t workers = 0;
  int64_t prefetch = 2;
};

// Reads a flat JSON object with the fields above. Missing ones keep their defaults.
Request ParseRequest(const std::string& text);

}  // namespace autotune::worker
