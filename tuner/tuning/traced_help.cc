#include "tuner/tuning/traced_help.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/humanize.h"
#include "probes/system/process/interrupt.h"
#include "probes/workloads/tracing/job_traces.h"
#include "search/domain/knobs.h"
#include "search/estimate/config_estimate.h"
#include "tuner/formats/gpu_table.h"

namespace autotune {
namespace {

// A config is ruled out only if it is this far over the limit, which no trace has been off by.
constexpr double kSureExcess = 1.3;

// The knobs besides the batch size that decide much of the memory.
Config KindOfMemory(const Config& config) {
  Config kind;
  if (config.contains(knob::kRecompute)) kind[knob::kRecompute] = config.at(knob::kRecompute);
  if (config.contains(knob::kPrecision))
    kind[knob::kPrecision] = IsHalf(Text(config, knob::kPrecision)) ? "bf16" : "fp32";
  return kind;
}

Trial HollowTrial(const Config& config, double seconds_allowed) {
  return {.config = config,
          .purpose = Purpose::kExplore,
          .seconds_allowed = seconds_allowed,
          .tracing = Tracing::kHollow};
}

}  // namespace

TracedHelp::TracedHelp(const Job& job, TuningObserver& observer) : job_(job), observer_(observer) {}

bool TracedHelp::MayTrace(int count, double seconds_allowed) {
  constexpr double kSecondsOfWorker = 1;
  const std::optional<Measurement>& today = job_.first_run;
  const bool is_command = job_.traits().is_users_program;
  if (job_.traits().has_exact_figures || job_.site.cluster) return false;
  if (is_command &&
      (!today || today->observed.torch.empty() || today->observed.script.switches.empty()))
    return false;
  const double each = is_command ? today->startup_seconds.value_or(INFINITY) : kSecondsOfWorker;
  if (count * each > seconds_allowed) return false;
  if (traces_) return true;
  const Config config = job_.problem.baseline->candidates.back();
  const Trial trial = HollowTrial(is_command ? config : SmallReference(config), seconds_allowed);
  traces_ = TracesOf(job_, trial, std::nullopt, [this](const std::string&) { observer_.OnTick(); });
  return true;
}

// No strategy, optimizer or accumulation makes them smaller.
double TracedHelp::BytesOfActivations(const Config& config) {
  return PeakOf(traces_->At(config), {{knob::kFused, "on"}})[role::kActivations];
}

std::vector<Config> TracedHelp::TooLargeBatches(double seconds_allowed) {
  const Space& space = job_.problem.space;
  const Dimension* batches = space.FindDimension(knob::kBatchSize);
  const std::optional<double> limit = job_.objective.memory_limit_bytes;
  if (batches == nullptr || batches->levels.size() < 2 || !limit) return {};
  const std::set<Value> sizes(batches->levels.begin(), batches->levels.end());
  const Config today = job_.problem.baseline ? job_.problem.baseline->candidates.back() : Config();
  // No trace, or no further one, is needed if the largest batch fits even in proportion.
  const auto fits_in_proportion = [&](double bytes, const Config& config) {
    return bytes * ToNumber(*sizes.rbegin()).value_or(0) <
           kSureExcess * *limit * static_cast<double>(Count(config, knob::kBatchSize));
  };
  if (job_.first_run && fits_in_proportion(job_.first_run->memory_bytes.value_or(0), today))
    return {};
  std::set<Config> kinds;
  for (size_t i = 0; i < space.size(); ++i) kinds.insert(KindOfMemory(space.At(i)));
  if (!MayTrace(static_cast<int>(kinds.size()) + 1, seconds_allowed)) return {};

  std::vector<Config> too_large;
  try {
    if (!job_.first_run &&
        fits_in_proportion(TotalOf(PeakOf(traces_->OfReference(), {})), SmallReference(today)))
      return {};
    for (const Config& kind : kinds) {
      for (const Value& size : sizes) {
        const Config ruled_out = With(kind, {{knob::kBatchSize, size}});
        const double bytes = BytesOfActivations(With(today, ruled_out));
        if (!traces_->why_rough().empty() || !traces_->OfReference().guessed_at.empty()) return {};
        if (bytes <= kSureExcess * *limit || size == *sizes.begin()) continue;
        too_large.push_back(ruled_out);
        observer_.OnNote(fmt::format(
            "{} and larger batches are not tried: by a trace, its activations alone take {} of {}",
            ToString(ruled_out), FormatBytes(bytes), FormatBytes(*limit)));
        break;
      }
    }
  } catch (const Untraceable&) {
    return too_large;
  } catch (const InterruptedError&) {
    return too_large;  // The tune notices it too, and tells what it has.
  }
  return too_large;
}

std::optional<PeakShare> TracedHelp::ShareOfPeakIn(const Measurement& best,
                                                   double seconds_allowed) {
  if (job_.site.gpus.empty()) return std::nullopt;
  const GpuTable table;
  const GpuType* gpu = table.ReportedAs(job_.site.gpus.front().name);
  if (gpu == nullptr || !MayTrace(1, seconds_allowed)) return std::nullopt;
  Config config = With(best.config, best.observed.knobs);
  try {
    const bool is_command = job_.traits().is_users_program;
    const StepTrace trace =
        is_command ? RunTraced(job_, HollowTrial(best.config, seconds_allowed)).observed.trace
                   : traces_->At(best.config);
    if (!trace.refusal.empty() || !trace.guessed_at.empty()) return std::nullopt;
    if (is_command) config[knob::kAccumulation] = trace.micro_steps;
    return PeakShare{gpu->name, ShareOfPeak(StepWork(trace), config, *gpu, best.step_seconds)};
  } catch (const Untraceable&) {
    return std::nullopt;
  } catch (const InterruptedError&) {
    return std::nullopt;
  }
}

bool IsAmongTooLarge(const Config& config, const std::vector<Config>& too_large) {
  return std::ranges::any_of(too_large, [&](const Config& least) {
    return KindOfMemory(config) == KindOfMemory(least) &&
           Count(config, knob::kBatchSize) >= Count(least, knob::kBatchSize);
  });
}

}  // namespace autotune
