#include "search/surrogate/formulas.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace autotune {
namespace {

// Hands out the parameters in turn, each turned into a coefficient with the given prior.
class Priors {
 public:
  explicit Priors(const double* parameters) : parameters_(parameters) {}

  Dual Normal(double mean, double deviation) {
    if (next_ == kParameters) throw std::logic_error("a formula needs more than kParameters");
    const Dual standard(parameters_[next_], next_);
    ++next_;
    return mean + deviation * standard;
  }
  Dual Positive(double median, double log_deviation) {
    return exp(Normal(std::log(median), log_deviation));
  }
  Dual Share(double median, double logit_deviation) {
    const Dual odds = Positive(median / (1 - median), logit_deviation);
    return odds / (1.0 + odds);
  }

 private:
  const double* parameters_;
  int next_ = 0;
};

Dual Power(double base, const Dual& exponent) { return exp(exponent * std::log(base)); }

// The sum at sharpness 1, and the larger of the two as it grows.
Dual SoftMax(const Dual& a, const Dual& b, const Dual& sharpness) {
  const Dual& larger = a.a > b.a ? a : b;
  const Dual& smaller = a.a > b.a ? b : a;
  return larger * exp(log(1.0 + exp(sharpness * log(smaller / larger))) / sharpness);
}

Dual Amdahl(const Dual& serial, double threads) { return serial + (1.0 - serial) / threads; }

// Times are in units of what one sample costs in a large batch on one device and thread.
class Step {
 public:
  Step(Priors p, const Scales& s)
      : scales_(s),
        unit_(p.Positive(1, 1.5)),
        weights_(s.typical_batch * p.Positive(1, 1.2)),
        // A GPU is busy well before its memory is full, and a few cores sooner still.
        knee_(p.Positive(s.on_cpu ? s.typical_batch / 3 : s.full_batch / 8, 1.6)),
        knee_sharpness_(1.0 + p.Positive(0.3, 1.2)),
        spill_(p.Positive(s.on_cpu ? 0.15 : 0.02, 1.3)),
        serial_(p.Share(s.on_cpu ? 0.25 : 0.95, 1.2)),
        crowding_(p.Normal(s.on_cpu ? 0.1 : 0.01, s.on_cpu ? 0.2 : 0.03)),
        tensor_link_(p.Positive(0.04, 1)),
        tensor_network_(p.Positive(0.15, 1)),
        hand_over_(p.Positive(0.03, 1.5)),
        update_(weights_ * p.Positive(0.03, 1)),
        update_serial_(p.Share(0.7, 1.2)),
        link_(weights_ * p.Positive(0.15, 0.9)),
        link_growth_(p.Normal(0.2, 0.3)),
        network_(weights_ * p.Positive(0.8, 0.9)),
        network_growth_(p.Normal(0.25, 0.2)),
        network_sharing_(p.Normal(0.25, 0.2)),
        overlap_(p.Share(0.6, 1)),
        overlap_sharpness_(1.0 + p.Positive(0.5, 1.2)),
        straggling_(p.Positive(0.02, 1.3)),
        loading_(p.Positive(0.5, 1.5)),
        loading_speedup_(p.Normal(0.9, 0.15)),
        hand_out_(p.Positive(0.02, 1)),
        drag_(p.Share(s.on_cpu ? 0.1 : 0.01, 1.5)),
        restart_(p.Positive(0.05, 1.5)),
        restart_growth_(p.Normal(0.5, 0.3)),
        first_batch_(p.Share(0.1, 1.5)),
        head_(p.Share(0.02, 1)) {}

  Logs At(const Point& point, const Phases& apart) const {
    const Dual micro = MicroStep(point) * std::exp(point.expected[kWork]);
    const Dual sync = Sync(point, micro);
    // An exchange slows the backward pass that runs beside it. That is timed as compute, but is
    // paid once a step, however many micro-steps there are.
    const Dual drag = point.overlaps_sync ? drag_ * sync : Dual(0);
    // A pipeline idles while it fills and drains.
    const Dual compute = micro * (point.accumulation + point.pipeline_parallel - 1) + drag;
    const bool loads = scales_.has_workers || apart[kInput];
    const std::array phases{compute, sync - drag, Update(point),
                            loads ? Input(point, compute) : Dual(0)};
    Dual work(0);
    for (size_t q = 0; q < phases.size(); ++q) {
      if (q == kWork || !apart[q]) work += phases[q];
    }
    Logs logs;
    logs[kWork] = log(unit_ * work);
    for (size_t q = kWork + 1; q < phases.size(); ++q) {
      if (apart[q]) logs[q] = log(unit_ * (phases[q] + kPhaseFloor * work));
    }
    return logs;
  }

 private:
  Dual MicroStep(const Point& point) const {
    // Flat while the device is not full, then linear; and worse once the batch outgrows the caches.
    const double batch = point.batch / point.tensor_parallel;
    Dual time = SoftMax(knee_, Dual(batch), knee_sharpness_) *
                (1.0 + spill_ * (batch / scales_.largest_batch));
    // Threads help as Amdahl says, and all that runs on a host shares its memory bus.
    const double neighbours = point.devices_per_node() * (scales_.on_cpu ? point.threads : 1);
    time *= Amdahl(serial_, point.threads) * Power(neighbours, crowding_);
    if (point.tensor_parallel > 1) {
      // Every layer exchanges its activations, over the network if the group outgrows a node.
      const bool leaves_node = point.tensor_parallel > point.devices_per_node();
      time += (leaves_node ? tensor_link_ + tensor_network_ : tensor_link_) *
              (point.batch + knee_) * (1 - 1 / point.tensor_parallel);
    }
    if (point.pipeline_parallel == 1) return time;
    // All stages go at the pace of the last, which also has the output layer and the loss.
    return time * Amdahl(head_, point.pipeline_parallel) + hand_over_ * knee_;
  }

  // The part of the gradient exchange that the backward pass does not hide.
  Dual Sync(const Point& point, const Dual& micro) const {
    if (point.replicas == 1) return Dual(0);
    // A ring moves 2 (n - 1) / n of the gradients; latency and contention add a power of n.
    const double local = std::min(point.replicas, point.devices_per_node());
    Dual transfer = link_ * (2 - 2 / local) * Power(local / 2, link_growth_);
    if (point.nodes > 1) {
      transfer += network_ * Power(point.nodes / 2, network_growth_) *
                  Power(point.devices_per_node(), network_sharing_);
    }
    double volume = std::exp(point.expected[kSync]) / point.model_shards();
    if (point.has_server) volume *= std::sqrt(point.replicas);      // It all meets at one rank.
    if (point.zero_stage >= 3) volume *= 0.5 + point.accumulation;  // Weights, each micro-step.
    transfer = transfer * volume + 1e-9 * micro;
    if (point.overlaps_sync) {
      const Dual backward = overlap_ * micro;
      // Sharded updates are gathered afterwards. That is half the traffic, and nothing hides it.
      const bool gathers = point.zero_stage > 0 && point.zero_stage < 3;
      const Dual gathering = gathers ? transfer / 2.0 : Dual(0);
      transfer = SoftMax(transfer - gathering, backward, overlap_sharpness_) - backward + gathering;
    }
    // Everyone waits for the slowest, who is slower the more there are.
    return transfer +
           straggling_ * micro * (std::sqrt(point.accumulation) * std::log(point.replicas));
  }

  Dual Update(const Point& point) const {
    const double shards = point.model_shards() * (point.zero_stage > 0 ? point.replicas : 1);
    return update_ * Amdahl(update_serial_, point.threads) *
           (std::exp(point.expected[kUpdate]) / shards);
  }

  // Workers load while the step computes, so only their excess shows.
  Dual Input(const Point& point, const Dual& compute) const {
    const Dual load = loading_ * (point.batch * point.accumulation);
    if (point.workers == 0) return load;
    const Dual shared = load / Power(point.workers, loading_speedup_);
    const Dual wait = SoftMax(shared, compute, Dual(8)) - compute + hand_out_ * compute;
    return scales_.has_epochs ? wait + EpochChange(point, load) : wait;
  }

  // A step's share of it. Each epoch waits for its first batch, and for workers that start anew.
  Dual EpochChange(const Point& point, const Dual& load) const {
    const Dual first_batch = first_batch_ * load * (point.batch / scales_.largest_batch);
    if (!point.restarts_workers) return first_batch;
    return first_batch + restart_ * Power(point.workers, restart_growth_) * point.samples();
  }

  Scales scales_;
  Dual unit_;
  Dual weights_;  // The model's size, which drives the update and both kinds of transfer.
  Dual knee_, knee_sharpness_, spill_;
  Dual serial_, crowding_;
  Dual tensor_link_, tensor_network_, hand_over_;
  Dual update_, update_serial_;
  Dual link_, link_growth_;
  Dual network_, network_growth_, network_sharing_;
  Dual overlap_, overlap_sharpness_, straggling_;
  Dual loading_, loading_speedup_, hand_out_;
  Dual drag_;
  Dual restart_, restart_growth_, first_batch_;
  Dual head_;
};

// In units of the weights, gradients and optimizer state of one whole model.
class Memory {
 public:
  Memory(Priors p, const Scales& s)
      : on_cpu_(s.on_cpu),
        unit_(p.Positive(1, 1)),
        runtime_(p.Positive(0.05 * s.model_share, 1.3)),
        optimizer_(p.Share(0.5, 0.8)),
        buckets_(p.Positive(0.15, 1)),
        activations_(p.Positive(s.model_share / s.typical_batch, 1.4)),
        sharpness_(1.0 + p.Positive(0.1, 1.2)),
        in_flight_(p.Normal(1, 0.2)),
        kept_gradients_(p.Positive(0.05, 1.2)),
        worker_(p.Positive(0.05, 1.2)),
        gradients_(p.Share(0.5, 0.5)),
        embeddings_(p.Share(0.05, 1)),
        checkpoints_(p.Share(0.25, 1)) {}

  Logs At(const Point& point) const {
    Dual state(1);
    if (point.replicas > 1) {
      // A server's optimizer is the peak of its GPU, but on a CPU it is one among all processes.
      const bool shared = point.zero_stage > 0 || (point.has_server && on_cpu_);
      if (shared) state -= optimizer_ * (1 - 1 / point.replicas);
      if (point.zero_stage >= 2)
        state -= (1.0 - optimizer_) * gradients_ * (1 - 1 / point.replicas);
      if (point.zero_stage >= 3) state = Dual(1 / point.replicas);
      if (point.overlaps_sync) state += buckets_;
    }
    if (point.accumulation > 1) state += kept_gradients_;
    state *= Amdahl(embeddings_, point.pipeline_parallel) / point.tensor_parallel;
    // The first stage of a pipeline holds a micro-batch for every stage.
    const double stages = point.pipeline_parallel;
    Dual activations = activations_ * (point.batch / point.tensor_parallel / stages) *
                       Power(std::min(stages, point.accumulation), in_flight_);
    if (point.recomputes) activations *= checkpoints_;
    // The two peak at different moments of the step, so they need not quite add up.
    Dual total = runtime_ + SoftMax(state, activations, sharpness_);
    if (on_cpu_) total = (total + worker_ * point.workers) * point.devices_per_node();
    Logs logs;
    logs[kMemory] = log(unit_ * total) + point.expected[kMemory];
    return logs;
  }

 private:
  bool on_cpu_;
  Dual unit_, runtime_, optimizer_, buckets_, activations_, sharpness_, in_flight_;
  Dual kept_gradients_, worker_;
  Dual gradients_;    // Their share of what is not the optimizer's.
  Dual embeddings_;   // They lie in one stage of a pipeline, however many there are.
  Dual checkpoints_;  // The share of the activations that recomputing keeps.
};

template <typename Model, typename... Extra>
Formula MakeFormula(const Scales& scales, const Extra&... extra) {
  return [=](const double* parameters, std::span<const Point> points) {
    const Model model(Priors(parameters), scales);
    std::vector<Logs> logs;
    logs.reserve(points.size());
    for (const Point& point : points) logs.push_back(model.At(point, extra...));
    return logs;
  };
}

}  // namespace

Formula StepFormula(const Scales& scales, const Phases& apart) {
  return MakeFormula<Step>(scales, apart);
}

Formula MemoryFormula(const Scales& scales) { return MakeFormula<Memory>(scales); }

}  // namespace autotune
