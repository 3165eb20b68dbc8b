// A child that speaks the worker's protocol and misbehaves on request. It reports the times of a
// formula without spending them, so tests of the tuner are quick and free of noise.
//
// SCRIPT holds JSON: {"gpus": 2, "bytes_per_sample": 1e7, "rules": [{"when": {"batch_size": 8},
// "do": "hang"}, {"when": {"layout": "channels_last"}, "speed": 2}]}.
// A micro-step is said to take 10 ms for each of max(batch + 1, 17), and several replicas add
// "sync_seconds". What really passes is "start_ms" once and "sleep_ms" after each step. On a CPU,
// "bytes_per_sample" is really allocated. With a "width" it can be traced.

#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>
#include <vector>

#include "probes/worker/host_memory.h"
#include "probes/worker/reporter.h"

namespace {

using nlohmann::json;
namespace protocol = autotune::protocol;

json Description(const json& script) {
  utsname system{};
  uname(&system);
  const json by_host = script.value("torch_on", json::object());
  return {{"version", script.value("version", protocol::kVersion)},
          {"knobs", script.value("version", protocol::kVersion) > 1 ? autotune::worker::KnobNames()
                                                                    : std::vector<std::string>()},
          {"torch", by_host.value(std::string(system.nodename), script.value("torch", "2.10.0"))},
          {"cuda_build", true},
          {"can_trace", script.contains("width")},
          {"cuda_devices", script.value("gpus", 0)},
          {"cuda_error", script.value("cuda_error", "")},
          {"gpu_total_bytes", script.value("gpu_bytes", 0.0)},
          {"gpu_free_bytes", script.value("gpu_bytes", 0.0)},
          {"models", json::parse(R"([{"name": "toy", "summary": "", "parameters": 1,
              "image_size": 64, "seq_len": 0, "classes": 2, "min_image_size": 1, "max_seq_len": 0,
              "customary_batch": 16, "optimizer": "sgd", "convolutional": true,
              "batch_norm_stride": 32}])")}};
}

// A product with a square matrix, and activations of "bytes_per_sample".
json TraceOf(const json& script, const json& request) {
  const int64_t batch = request["batch_size"];
  const int64_t width = script["width"];
  const autotune::TracedTensor rows{{batch, width}, 4 * batch * width, "single"};
  const autotune::TracedTensor matrix{{width, width}, 4 * width * width, "single"};
  const autotune::StepTrace trace{
      .operators = {{"mm", {rows, matrix}, {rows}, {}, "forward"}},
      .blocks = {{batch * script.value("bytes_per_sample", int64_t{1}), "activations", 1, 2}},
      .is_whole = true};
  return autotune::WriteFields<json>(autotune::TraceAnswer{trace, protocol::kVersion});
}

void Record(const json& script, json request) {
  request["pid"] = getpid();
  for (const char* name :
       {"CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS", "MALLOC_MMAP_MAX_", "NCCL_SOCKET_IFNAME"}) {
    if (const char* value = std::getenv(name)) request[name] = value;
  }
  std::ofstream(script.value("record", ""), std::ios::app) << request.dump() + '\n';
}

[[noreturn]] void Hang() {
  std::signal(SIGTERM, SIG_IGN);
  std::signal(SIGINT, SIG_IGN);
  for (;;) pause();
}

// Leaves an orphan in a session of its own.
void Daemonise(const json& script) {
  if (fork() != 0) return;
  setsid();
  if (fork() != 0) _exit(0);
  Record(script, {{"orphan", true}});
  Hang();
}

// Returns the index after the trial's last step; nothing if the process is to end at once.
std::optional<int64_t> RunTrial(const json& script, const json& request, int64_t first,
                                autotune::worker::Reporter& reporter) {
  std::string action;
  double speed = 1;
  for (const json& rule : script.value("rules", json::array())) {
    json both = request;
    both.update(rule.value("when", json::object()));
    if (both != request) continue;
    action = rule.value("do", action);
    speed *= rule.value("speed", 1.0);
  }
  Record(script, request);
  if (action == "never_start") Hang();
  const int64_t rank = request["rank"];
  reporter.Send(protocol::Ready{.can_switch = autotune::worker::CanForgetHostPeak()});
  if (action == "exit") return std::nullopt;
  if (action == "crash") {
    std::cerr << "the last words\n";
    std::raise(SIGBUS);
  }
  if (action == "out_of_memory") reporter.Send(protocol::Error{"CUDA out of memory", true});
  if (action == "nccl_error") {
    reporter.Send(
        protocol::Error{"NCCL error in: NCCLUtils.cpp:94\nncclSystemError\nLast error:\nNo route"});
  }
  if (action == "babble") reporter.SendLine(R"({"version": 2, "event": "step"})");
  if (action == "daemonise") Daemonise(script);
  if (action == "hang" || action == "daemonise") Hang();

  const int64_t batch = request.value("batch_size", 1);
  const int64_t accumulation = request.value("accumulation", 1);
  const auto bytes = static_cast<int64_t>(script.value("bytes_per_sample", 0.0)) * batch;
  const bool on_gpu = request.value("device", "") == "cuda";
  std::vector<char> held(on_gpu ? 0 : bytes, 1);
  const double compute =
      0.01 * static_cast<double>(accumulation * std::max<int64_t>(batch + 1, 17)) / speed;
  const double sync = request.value("replicas", 1) > 1 ? script.value("sync_seconds", 0.01) : 0;
  int64_t index = first;
  for (; reporter.Await(index); ++index) {
    protocol::Step step{.rank = rank,
                        .trial = reporter.trial(),
                        .index = index,
                        .samples = batch * accumulation,
                        .step_seconds = compute + sync,
                        .compute_seconds = compute,
                        .sync_seconds = sync,
                        .loss_finite = action != "nan" || index < first + 2};
    if (on_gpu) step.device_memory_bytes = bytes + 1;
    reporter.Send(step);
    std::this_thread::sleep_for(std::chrono::milliseconds(script.value("sleep_ms", 3)));
  }
  return index + (held.empty() ? 0 : held.back() - 1);
}

int Train(const json& script, json request) {
  std::this_thread::sleep_for(std::chrono::milliseconds(script.value("start_ms", 0)));
  autotune::worker::Reporter reporter(autotune::ReadFields<autotune::RankSetup>(request));
  for (std::optional<int64_t> next_step = 0;;) {
    request["trial"] = reporter.trial();
    next_step = RunTrial(script, request, *next_step, reporter);
    const std::optional<json> config = next_step ? reporter.BeginNextTrial() : std::nullopt;
    if (!config) return 0;
    autotune::worker::ForgetHostPeak();
    reporter.Send(protocol::Applied{reporter.trial()});
    request.update(*config);
  }
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const json script = json::parse(std::getenv("SCRIPT"));
  if (std::string(argv[1]) == "--trace") {
    std::cout << TraceOf(script, json::parse(argv[2])) << '\n';
    return 0;
  }
  if (std::string(argv[1]) != "--describe") return Train(script, json::parse(argv[1]));
  std::cout << Description(script) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
