#include "tuner/planning/make_plan.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/domain/knobs.h"
#include "search/domain/objective.h"
#include "search/estimate/config_estimate.h"
#include "tuner/formats/gpu_table.h"
#include "tuner/planning/least_change.h"
#include "tuner/planning/plan_space.h"

namespace autotune {
namespace {

class GpuPlanner {
 public:
  GpuPlanner(const PlanSubject& subject, const PlanOptions& options, const GpuType& gpu,
             std::set<std::string>& refusals)
      : subject_(subject), options_(options), gpu_(gpu), refusals_(refusals) {}

  GpuPlan Plan(int64_t gpus) const {
    const PlanSpace posed = PosePlan(subject_, options_.knobs, gpu_, gpus);
    GpuPlan plan{.type = gpu_, .gpus = gpus, .baseline = EstimateOf(posed.baseline)};
    plan.best = Best(posed, plan.baseline);
    if (subject_.possible.contains(knob::kBatchSize))
      plan.largest_batch = LargestBatch(posed.baseline);
    if (plan.best) return plan;
    const auto fits = [&](const Config& config) { return FitsWithHeadroom(config); };
    for (const Config& config : LeastChanges(posed.baseline, subject_, gpu_, fits))
      plan.would_fit.push_back(EstimateOf(config));
    return plan;
  }

 private:
  ConfigEstimate EstimateOf(const Config& config) const {
    return EstimateConfig(subject_.traces->At(config), config, gpu_, FittedCalibration());
  }

  std::optional<ConfigEstimate> IfTraceable(const Config& config) const {
    try {
      return EstimateOf(config);
    } catch (const Untraceable& error) {
      refusals_.insert(error.what());
      return std::nullopt;
    }
  }

  Objective PlansObjective() const {
    return {.memory_limit_bytes = gpu_.memory_bytes(),
            .headroom = options_.headroom.value_or(kDefaultHeadroom)};
  }

  bool FitsWithHeadroom(const Config& config) const {
    const std::optional<ConfigEstimate> estimate = IfTraceable(config);
    return estimate && PlansObjective().Fits(AsMeasurement(*estimate));
  }

  // Recomputing only costs time where the config fits without. Such a config needs no trace.
  bool RecomputesInVain(const Config& config, const PlanSpace& posed) const {
    const Config without = With(config, {{knob::kRecompute, "off"}});
    return Text(config, knob::kRecompute) == "on" && config != posed.baseline &&
           posed.space.Find(without) && FitsWithHeadroom(without);
  }

  // Unless the user has named a headroom, none is asked of a config that needs no more than their
  // own, or of a last resort.
  std::optional<ConfigEstimate> Best(const PlanSpace& posed, const ConfigEstimate& given) const {
    std::vector<Config> configs;
    if (posed.baseline_may_win) configs.push_back(posed.baseline);
    for (size_t i = 0; i < posed.space.size(); ++i) configs.push_back(posed.space.At(i));
    Objective objective = PlansObjective();
    if (given.fits && !options_.headroom) objective.todays_bytes = given.memory_bytes;
    std::vector<Rated> roomy;
    std::vector<Rated> tight;
    for (const Config& config : configs) {
      if (RecomputesInVain(config, posed)) continue;
      const std::optional<ConfigEstimate> estimate = IfTraceable(config);
      if (!estimate || !estimate->fits) continue;
      const Measurement result = AsMeasurement(*estimate);
      (objective.Fits(result) ? roomy : tight).push_back({result, WorkRate(result)});
    }
    if (!roomy.empty()) return EstimateOf(WithoutIdleChanges(roomy, posed.baseline));
    if (tight.empty() || options_.headroom) return std::nullopt;
    const auto memory = [](const Rated& each) { return each.measured.memory_bytes; };
    return EstimateOf(std::ranges::min(tight, {}, memory).measured.config);
  }

  // The best of these, with each change taken back that gains no more than a tie and is not needed
  // to leave the headroom free.
  Config WithoutIdleChanges(const std::vector<Rated>& results, const Config& baseline) const {
    const double fastest = std::ranges::max(results, {}, &Rated::rate).rate;
    Config best = BestOf(results).measured.config;
    for (const auto& [knob, value] : Difference(baseline, best)) {
      const Config nearer = With(best, {{knob, value}});
      const auto is_as_good = [&](const Rated& other) {
        return other.measured.config == nearer && other.rate * (1 + kTie) >= fastest &&
               PlansObjective().Fits(other.measured);
      };
      if (!SplitsBatch(knob) && std::ranges::any_of(results, is_as_good)) best = nearer;
    }
    return best;
  }

  std::optional<int64_t> LargestBatch(const Config& config) const {
    const auto fits = [&](int64_t size) {
      const auto estimate = IfTraceable(With(config, {{knob::kBatchSize, size}}));
      return estimate && estimate->fits;
    };
    int64_t fitting = subject_.traits.least_batch;
    if (!fits(fitting)) return std::nullopt;
    int64_t too_large = 1 + subject_.traits.dataset_size.value_or(FindKnob(knob::kBatchSize)->most);
    while (fitting + 1 < too_large) {
      const int64_t middle = std::min(4 * fitting, (fitting + too_large) / 2);
      if (fits(middle)) {
        fitting = middle;
      } else {
        too_large = middle;
      }
    }
    return fitting;
  }

  const PlanSubject& subject_;
  const PlanOptions& options_;
  const GpuType& gpu_;
  std::set<std::string>& refusals_;
};

// Every config does the same work: as many samples as the baseline has in its steps.
std::optional<double> StepsOfRun(const PlanSubject& subject, const PlanOptions& options,
                                 const GpuPlan& plan, const Config& config) {
  const auto batch = static_cast<double>(GlobalBatch(config));
  RunLength length = options.length;
  if (length.steps)
    return std::ceil(*length.Steps(1) * static_cast<double>(GlobalBatch(plan.baseline.config)) /
                     batch);
  if (options.has_epochs && !length.samples) {
    length.samples = subject.traits.dataset_size;
    if (!length.samples)
      throw InputError("--epochs: it needs --samples, as the size of an epoch is not known");
  }
  if (length.samples) return length.Steps(GlobalBatch(config));
  if (!subject.run_samples) return std::nullopt;
  return std::ceil(static_cast<double>(*subject.run_samples) / batch);
}

void AddRun(const PlanSubject& subject, const PlanOptions& options, GpuPlan& plan) {
  constexpr double kSecondsInHour = 3600;
  std::vector<ConfigEstimate*> estimates{&plan.baseline};
  if (plan.best) estimates.push_back(&*plan.best);
  for (ConfigEstimate& estimate : plan.would_fit) estimates.push_back(&estimate);
  for (ConfigEstimate* estimate : estimates) {
    const std::optional<double> steps = StepsOfRun(subject, options, plan, estimate->config);
    if (!steps && plan.price)
      throw InputError("--price: it needs --steps, or --samples and --epochs");
    if (!steps) return;
    estimate->run_seconds = *steps * estimate->step_seconds;
    if (!plan.price) continue;
    estimate->cost = *estimate->run_seconds / kSecondsInHour * *plan.price *
                     static_cast<double>(Count(estimate->config, knob::kReplicas));
  }
}

int64_t GpusOfPlan(const PlanSubject& subject, const PlanOptions& options) {
  const ChoicesByKnob& listed = options.knobs.listed;
  if (options.gpus) return *options.gpus;
  return listed.contains(knob::kReplicas)
             ? std::get<int64_t>(std::ranges::max(listed.at(knob::kReplicas).values))
             : Count(subject.given, knob::kReplicas);
}

void AddFindings(const PlanSubject& subject, const std::set<std::string>& refusals,
                 PlanRecord& record) {
  std::vector<Finding>& findings = record.findings = subject.findings;
  for (const std::string& refusal : refusals)
    findings.push_back(
        {"not_traced", "Some configs are left out, as their trace failed: " + refusal});
  if (const std::string& why = subject.traces->why_rough(); !why.empty()) {
    findings.push_back({"rough_scaling",
                        "The estimates hold for your batch size. Those for other sizes are only "
                        "scaled in proportion, so plan again with the size that you will use if "
                        "you change it. The cause is that " +
                            why});
  }
  for (const GpuPlan& plan : record.plans) {
    const std::string precision = Text(plan.baseline.config, knob::kPrecision);
    const GpuType& gpu = plan.type;
    if (precision != "bf16" || gpu.bf16_tflops > 0) continue;
    findings.push_back(
        {"emulated_precision",
         fmt::format("The {} has no units for bf16, so that is estimated at the rate "
                     "of fp32, if it runs at all. Use {}.",
                     gpu.name, ToString(PrecisionsOf(gpu).back()))});
  }
  const Config& config = record.plans.front().baseline.config;
  if (!subject.for_file(config)) {
    findings.push_back(
        {"other_ranks",
         fmt::format("The command starts {}. The estimates are for {} under "
                     "DistributedDataParallel, each with a batch of {}. No tuned file is written, "
                     "since it could not start them. Write {{replicas}} in the command to get one.",
                     Plural(Count(subject.given, knob::kReplicas), "rank"),
                     Text(config, knob::kReplicas), Text(config, knob::kBatchSize))});
  }
}

}  // namespace

PlanRecord MakePlan(const PlanSubject& subject, const PlanOptions& options) {
  PlanRecord record{.workload = subject.description.record};
  std::set<std::string> refusals;
  for (size_t i = 0; i < options.types.size(); ++i) {
    GpuPlan& plan =
        record.plans.emplace_back(GpuPlanner(subject, options, options.types[i], refusals)
                                      .Plan(GpusOfPlan(subject, options)));
    if (!options.prices.empty()) plan.price = options.prices.at(i);
    AddRun(subject, options, plan);
  }
  AddFindings(subject, refusals, record);
  return record;
}

std::optional<TuneRecord> RecordOfEstimate(const PlanSubject& subject, const PlanRecord& record,
                                           const GpuPlan& plan) {
  std::optional<Config> config = plan.best ? subject.for_file(plan.best->config) : std::nullopt;
  if (!plan.best || !config) return std::nullopt;
  const int64_t replicas = Count(plan.best->config, knob::kReplicas);
  const int64_t nodes = (replicas + plan.type.per_node - 1) / plan.type.per_node;
  if (nodes > 1 && !subject.traits.is_users_program) (*config)[knob::kNodes] = nodes;
  TuneRecord tune{.workload = record.workload,
                  .bindings = subject.description.routes,
                  .best = ResultRecord{AsMeasurement(*plan.best)},
                  .findings = record.findings,
                  .stopped = Stopped::kExhausted,
                  .estimate = plan};
  tune.best->config = *config;
  tune.hardware.device = "cuda";
  for (int64_t i = 0; i < std::min(replicas, plan.type.per_node); ++i) {
    tune.hardware.gpus.push_back({.id = std::to_string(i),
                                  .name = plan.type.name,
                                  .memory_bytes = plan.type.memory_bytes()});
  }
  return tune;
}

}  // namespace autotune
