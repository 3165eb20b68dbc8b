#include "probes/workloads/command/worth_trying.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "probes/workloads/command/routing.h"
#include "search/domain/knobs.h"
#include "search/domain/objective.h"
#include "search/domain/parallelism.h"

namespace autotune {
namespace {

constexpr double kMuchPadding = 0.15;
constexpr int64_t kMostThatWait = 32;  // Workers, where they wait for storage.

class Prospects {
 public:
  Prospects(const UserCommand& command, const Measurement& today, const KnobOptions& knobs,
            const Survey& survey)
      : command_(command),
        run_(today),
        seen_(today.observed),
        knobs_(knobs),
        today_(survey.today.value_or(Today()).config),
        machine_(survey.machine.value_or(Machine())) {}

  // Nothing stands for the values of the knob table, and no values for today's alone.
  std::optional<Choices> Searched(const std::string& knob) const {
    const Knob& row = *FindKnob(knob);
    if (row.changes == Changes::kBatch) return Batches(knob);
    if (row.changes != Changes::kNothing)
      return knobs_.allowed.contains(row.changes) ? Among(Faster(knob)) : Choices();
    if (knob == knob::kThreads) return std::nullopt;
    if (knob == knob::kWorkers) return Among(Workers());
    if (knob == knob::kStepsPerExecution) return StepsPerExecution();
    if (knob == knob::kPrefetch)
      return Waits() && Count(today_, knob::kWorkers, 0) > 0 ? Choices{{2, 8}} : Choices();
    return MayHelp(knob) ? Among(row.choices) : Choices();
  }

  // The values of the precision or the batching that are likely to be faster, the likeliest first.
  std::vector<Value> Faster(const std::string& knob) const {
    std::vector<Value> values;
    if (knob == knob::kBatching && run_.padding_share > kMuchPadding) values = {"by_length"};
    if (knob == knob::kPrecision && IsEmulated(seen_)) values = {"fp32"};
    const std::string precision = Text(today_, knob);
    if (knob == knob::kPrecision && (precision == "fp32" || precision == "tf32")) {
      const auto native = machine_.native_values.find(knob);
      for (const char* lower : {"bf16", "fp16", "tf32"}) {
        if (native != machine_.native_values.end() && lower != precision &&
            std::ranges::count(native->second, lower) > 0) {
          values.emplace_back(lower);
        }
      }
    }
    std::erase_if(values, [&](const Value& value) {
      return !CanCarry(knob, command_.routes.at(knob), value);
    });
    return values;
  }

  // A step's batch in one piece, or else one four times as large.
  Config LargerBatch() const {
    constexpr int64_t kFactor = 4;
    const int64_t batch = Count(today_, knob::kBatchSize);
    const int64_t accumulation = Count(today_, knob::kAccumulation);
    if (accumulation > 1 && command_.routes.contains(knob::kAccumulation))
      return {{knob::kBatchSize, batch * accumulation}, {knob::kAccumulation, 1}};
    const int64_t total = kFactor * GlobalBatch(run_);
    if (total > seen_.dataset_size.value_or(total)) return {};
    Config larger{{knob::kBatchSize, kFactor * batch}};
    // The winner may have another split than today's.
    if (command_.routes.contains(knob::kAccumulation)) larger[knob::kAccumulation] = accumulation;
    return larger;
  }

  bool MayChangeBatch() const {
    return knobs_.allowed.contains(Changes::kBatch) || knobs_.limits.Most().has_value();
  }
  bool IsAskedFor(KnobName knob) const {
    return command_.Mentions(knob) || knobs_.listed.contains(knob);
  }

  // What each worker takes from a step on the CPU. Only a run without workers shows that, and it
  // matters only where the threads can make room.
  double CpusOfWorker() const {
    if (OnGpus() || Count(today_, knob::kWorkers, 0) > 0 || !Waits() || IsAskedFor(knob::kThreads))
      return 0;
    return seen_.input_cpu_share.value_or(1) * BusyWorkers() / std::ceil(BusyWorkers());
  }

  // Compiling takes half a minute or more, and seldom saves over a third of the time.
  // XLA needs only seconds.
  bool MayCompilingPay(const std::string& knob) const {
    constexpr double kShortestRunSeconds = 120;
    return Text(today_, knob) == "on" || seen_.keras.ends_with("tensorflow") ||
           run_.run_seconds.value_or(INFINITY) > kShortestRunSeconds;
  }

 private:
  double Share(const std::optional<double>& seconds) const {
    return seconds.value_or(0) / SecondsAllTold(run_);
  }
  bool Waits() const { return Share(run_.input_seconds) > 2 * kTie; }
  // So many workers would load a batch in the time that today's step computes.
  double BusyWorkers() const {
    const double input = run_.input_seconds.value_or(0);
    return std::min<double>(input / std::max(run_.step_seconds - input, 1e-9), kMostThatWait);
  }
  bool OnGpus() const { return seen_.device == "cuda"; }

  bool MayHelp(const std::string& knob) const {
    const std::string today = Text(today_, knob);
    if (knob == knob::kLayout) return true;
    if (knob == knob::kFused) return today == "off" && Share(run_.update_seconds) > kTie;
    if (knob == knob::kRecompute) return today == "on";
    if (knob == knob::kPinMemory) return today == "off";
    // With shapes that vary, cuDNN would time its algorithms again and again.
    if (knob == knob::kCudnnBenchmark) return (today == "on") == (seen_.shapes > 1);
    if (knob == knob::kGpuAllocator) return seen_.allocator_retries > 0;
    if (knob != knob::kPersistentWorkers) return false;
    // Workers start within seconds, which a long epoch does not feel.
    constexpr double kLongEpochSeconds = 300;
    return today == "off" && run_.epoch_seconds.value_or(0) < kLongEpochSeconds;
  }

  // A call costs Keras about a millisecond, which a long step does not feel.
  Choices StepsPerExecution() const {
    constexpr double kLongStepSeconds = 0.05;
    const bool may_pay = run_.step_seconds < kLongStepSeconds && seen_.steps_to_execute > 1 &&
                         Count(today_, knob::kStepsPerExecution) == 1;
    return may_pay ? Choices{{seen_.steps_to_execute.value_or(1)}} : Choices();
  }

  std::set<int64_t> Workers() const {
    constexpr double kMostlyWaiting = 0.5;
    const int64_t today = Count(today_, knob::kWorkers, 0);
    const int64_t cpus =
        std::max<int64_t>(1, machine_.cpus / PerNode(Count(today_, knob::kReplicas), today_));
    std::set<int64_t> counts;
    if (today == 0 && Waits()) {
      const bool mostly_waits = seen_.input_cpu_share.value_or(1) < kMostlyWaiting;
      const auto enough = static_cast<int64_t>(std::ceil(BusyWorkers()));
      const int64_t most = mostly_waits ? kMostThatWait : cpus;
      counts = {std::min(enough, most), std::min(2 * enough, most)};
      if (!mostly_waits) counts.insert(std::min(enough, cpus - 1));  // The step needs a CPU too.
    } else if (Waits()) {
      counts = {std::min(2 * today, std::max(today, kMostThatWait)), std::max(today, cpus)};
      if (Share(run_.input_seconds) > kMostlyWaiting)
        counts.insert(std::min(4 * today, kMostThatWait));
    }
    // On a CPU, the workers take their time from the step.
    if (today > 0 && !OnGpus()) counts.insert({0, std::clamp<int64_t>(cpus / 2, 1, today)});
    if (today > cpus) counts.insert(cpus);
    return counts;
  }

  std::optional<Choices> Batches(const std::string& knob) const {
    const bool is_batch = knob == knob::kBatchSize;
    if (!is_batch && IsAskedFor(knob::kBatchSize))
      return knobs_.limits.Most() && !command_.Mentions(knob::kBatchSize)
                 ? std::nullopt
                 : std::optional(Choices());
    if (knobs_.limits.Most() ||
        (is_batch && (MayChangeBatch() || knobs_.listed.contains(knob::kAccumulation))))
      return std::nullopt;
    // What is left are the splits of today's global batch. BatchNorm would see the difference.
    const bool has_both = command_.Takes(knob::kBatchSize) && command_.Takes(knob::kAccumulation);
    if (MayChangeBatch() || !has_both || seen_.batch_norm_layers > 0) return Choices();
    if (!is_batch) return std::nullopt;
    // A smaller micro-batch pays only by having less padding.
    const int64_t batch = Count(today_, knob::kBatchSize);
    return DoublingsOf(run_.padding_share > kMuchPadding ? std::max<int64_t>(1, batch / 4) : batch,
                       batch * Count(today_, knob::kAccumulation));
  }

  const UserCommand& command_;
  const Measurement& run_;
  const Observed& seen_;
  const KnobOptions& knobs_;
  Config today_;
  Machine machine_;
};

}  // namespace

void AddFoundKnobs(const UserCommand& command, const Measurement& today, const KnobOptions& knobs,
                   Survey& survey) {
  const Prospects prospects(command, today, knobs, survey);
  for (const auto& [knob, route] : command.routes) {
    survey.refusals.erase(knob);
    survey.bindings.erase(knob);
    if (knobs.listed.contains(knob)) {
      survey.bindings[knob] = {};
      continue;
    }
    const std::optional<Choices> choices = prospects.Searched(knob);
    if (!choices || !choices->values.empty()) survey.bindings[knob] = {.choices = choices};

    const Changes changes = FindKnob(knob)->changes;
    if (changes == Changes::kBatch) {
      const bool is_open = !prospects.MayChangeBatch() && !prospects.IsAskedFor(knob::kBatchSize);
      if (is_open && knob == knob::kBatchSize && !prospects.LargerBatch().empty())
        survey.offers.push_back(prospects.LargerBatch());
    } else if (changes != Changes::kNothing && !knobs.allowed.contains(changes)) {
      if (const std::vector<Value> faster = prospects.Faster(knob); !faster.empty())
        survey.offers.push_back({{knob, faster.front()}});
    } else if (Compiles(knob) && prospects.MayCompilingPay(knob)) {
      survey.tried_last[knob] = route.today == Value("on") ? "off" : "on";
    }
  }
  if (command.routes.contains(knob::kWorkers) && !knobs.listed.contains(knob::kWorkers))
    survey.traits.worker_cpus = prospects.CpusOfWorker();
}

}  // namespace autotune
