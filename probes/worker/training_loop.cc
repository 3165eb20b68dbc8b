#include "probes/worker/training_loop.h"

#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <torch/utils.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <iostream>
#include <new>

#include "probes/system/process/out_of_memory.h"
#include "probes/worker/all_reduce.h"
#include "probes/worker/gpu_memory.h"
#include "probes/worker/host_memory.h"
#include "probes/worker/trainer.h"
#include "probes/worker/workload.h"

namespace autotune::worker {
namespace {

// Synthetic data is one batch that is on the device before any step begins.
Trainer::NextBatch BatchesFrom(ImageLoader* loader, const Request& request, Trainer& trainer) {
  if (loader == nullptr) {
    torch::manual_seed(request.seed + 1 + request.rank);
    return [batch = trainer.Place(trainer.network().RandomBatch(request.batch_size))](StepTimer&) {
      return batch;
    };
  }
  return [loader, &trainer](StepTimer& timer) {
    timer.Mark(Phase::kCompute);
    models::Batch batch = trainer.Place(loader->Next());
    timer.Mark(Phase::kInput);
    return batch;
  };
}

void ReportBroken(ImageLoader& loader, size_t& reported, Reporter& reporter) {
  const auto broken = loader.Broken();
  if (broken.size() == std::exchange(reported, broken.size())) return;
  const auto& [path, reason] = *broken.begin();
  reporter.Send(protocol::Facts{
      {{"broken_files", broken.size()}, {"broken_file", path + " (" + reason + ")"}}});
}

// What a pre-flight asks beside the steps: a checkpoint's size, and the loss beside fp32's.
void ReportForSoak(const Request& request, Trainer& trainer, Reporter& reporter) {
  constexpr int64_t kMostSamples = 16;  // In fp32 the whole batch may not fit.
  size_t bytes = 0;
  for (const at::Tensor& parameter : trainer.network().parameters()) bytes += parameter.nbytes();
  std::map<std::string, nlohmann::json> facts = {
      {"parameter_bytes", bytes},
      {"optimizer_bytes", (request.optimizer == "sgd" ? 1 : 2) * bytes}};
  if (request.precision != "fp32" && request.rank == 0) {
    const models::Batch batch =
        trainer.Place(trainer.network().RandomBatch(std::min(request.batch_size, kMostSamples)));
    facts["first_loss"] = trainer.LossIn(request.precision, batch);
    facts["fp32_loss"] = trainer.LossIn("fp32", batch);
  }
  reporter.Send(protocol::Facts{facts});
}

void ReportStep(const IssuedStep& done, const Request& request, c10::Device device, int64_t index,
                Reporter& reporter) {
  protocol::Step step{.rank = request.rank,
                      .trial = reporter.trial(),
                      .index = index,
                      .samples = done.samples,
                      .waiting_batches = done.waiting_batches};
  done.timer.Read(step);
  step.loss_finite = std::isfinite(done.loss.item<double>());
  if (device.is_cuda()) step.device_memory_bytes = PeakAllocatedBytes(device);
  reporter.Send(step);
}

// Runs the steps of one trial, from the index `first` on. Returns the index after the last.
int64_t RunSteps(const Request& request, int64_t first, Trainer& trainer, Reporter& reporter) {
  if (request.task == "soak") ReportForSoak(request, trainer, reporter);
  const std::unique_ptr<ImageLoader> loader = MakeLoader(request, trainer.network());
  const Trainer::NextBatch batches = BatchesFrom(loader.get(), request, trainer);
  const c10::Device device = trainer.device();
  size_t broken_files = 0;
  reporter.Send(protocol::Ready{.can_switch = CanForgetHostPeak()});
  std::deque<IssuedStep> issued;
  int64_t next = first;
  while (reporter.Await(next)) {
    // The first step is always warm-up, and two micro-steps meet every first-time cost.
    const int64_t micro_steps =
        next == first ? std::min<int64_t>(request.accumulation, 2) : request.accumulation;
    issued.push_back(trainer.Step(micro_steps, batches));
    if (loader) {
      if (request.workers > 0) issued.back().waiting_batches = loader->waiting();
      ReportBroken(*loader, broken_files, reporter);
    }
    // In the first step cuDNN tries its algorithms with as much workspace as is free.
    if (device.is_cuda() && next == first) ForgetPeak(device);
    ++next;
    // Asking the driver is slow, so it is asked ever more seldom.
    if (device.is_cuda() && std::has_single_bit(static_cast<uint64_t>(next - first))) {
      reporter.Send(DescribeGpu(device));
    }
    // A GPU's step is read only once the next is queued behind it, so that the device never idles.
    const size_t unread = device.is_cuda() && reporter.MayBegin(next) ? 1 : 0;
    for (; issued.size() > unread; issued.pop_front()) {
      ReportStep(issued.front(), request, device, next - std::ssize(issued), reporter);
    }
  }
  return next;
}

// Every trial gets a new network, optimizer and loader. Only the process group is kept.
void ServeTrials(Request request, const Group& group, std::optional<Trainer>& trainer,
                 Reporter& reporter) {
  for (int64_t next_step = 0;;) {
    next_step = RunSteps(request, next_step, trainer.emplace(request, group), reporter);
    const std::optional<nlohmann::json> config = reporter.BeginNextTrial();
    if (!config) return;
    const c10::Device device = trainer->device();
    trainer.reset();
    if (device.is_cuda()) ForgetPeak(device);
    ForgetHostPeak();
    reporter.Send(protocol::Applied{reporter.trial()});
    request = WithKnobs(request, *config);
  }
}

bool IsOutOfMemory(const std::exception& error) {
  return dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
         dynamic_cast<const std::bad_alloc*>(&error) != nullptr || SaysOutOfMemory(error.what());
}

}  // namespace

int Train(const Request& request, Reporter& reporter) {
  // These outlive the report of a failure, as leaving a process group may wait for the peers.
  Group group;
  std::optional<Trainer> trainer;
  try {
    at::set_num_threads(request.threads);
    if (request.interop_threads > 0) at::set_num_interop_threads(request.interop_threads);
    if (request.task == "all_reduce") {
      RunAllReduces(request, reporter);
    } else {
      SelectDevice(request);
      if (request.replicas > 1 || !request.rendezvous.empty()) group = JoinGroup(request);
      ServeTrials(request, group, trainer, reporter);
    }
    return 0;
  } catch (const std::exception& error) {
    if (reporter.IsStopped()) return 0;  // A peer stopped first and broke the collective.
    std::cerr << error.what() << '\n';
    const auto* torch_error = dynamic_cast<const c10::Error*>(&error);
    reporter.Send(protocol::Error{
        torch_error != nullptr ? torch_error->what_without_backtrace() : error.what(),
        IsOutOfMemory(error)});
    return 1;
  }
}

}  // namespace autotune::worker
