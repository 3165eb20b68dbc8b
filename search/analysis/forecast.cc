#include "search/analysis/forecast.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/input_error.h"
#include "search/domain/knobs.h"
#include "search/domain/objective.h"

namespace autotune {
namespace {

Config WithOnes(Config config) {
  for (const Knob& knob : KnobTable()) {
    if (knob.IsOneIfAbsent()) config.try_emplace(knob.name, 1);
  }
  return config;
}

std::vector<Measurement> Prepared(std::vector<Measurement> results) {
  constexpr size_t kMostResults = 600;  // A fit's time grows with the cube of the rows.
  if (std::ranges::none_of(results, &Measurement::ok)) {
    throw InputError("there is no measurement that ran, so nothing can be predicted");
  }
  std::ranges::stable_partition(results, &Measurement::ok);
  const size_t kept = std::min(results.size(), kMostResults);
  std::vector<Measurement> sample;
  for (size_t i = 0; i < kept; ++i) {
    sample.push_back(results[i * results.size() / kept]);
    sample.back().config = WithOnes(sample.back().config);
  }
  return sample;
}

Space SpaceOf(const std::vector<Measurement>& results, bool with_failures) {
  Space space;
  for (const Measurement& result : results) {
    if (with_failures || result.ok()) space.Add(result.config);
  }
  return space;
}

}  // namespace

Estimate Prediction::SamplesPerSecond() const {
  const auto samples = static_cast<double>(GlobalBatch(config));
  return {samples / step_seconds.value,
          {samples / step_seconds.interval.high, samples / step_seconds.interval.low}};
}

Forecaster::Forecaster(std::vector<Measurement> results)
    : results_(Prepared(std::move(results))),
      ran_(SpaceOf(results_, /*with_failures=*/false)),
      fastest_(std::ranges::max(results_, {}, WorkRate).config),
      encoding_(SpaceOf(results_, /*with_failures=*/true)),
      steps_(encoding_, results_),
      memory_(encoding_, results_, std::nullopt) {}

std::vector<std::string> Forecaster::Knobs() const { return KnobsInOrder(fastest_); }

Config Forecaster::Complete(const Config& config, const Config& like) const {
  Config complete = config;
  for (const auto& [knob, value] : like) complete.try_emplace(knob, value);
  // More replicas than the data ever had on a node need more nodes.
  const auto on_several = [](const Measurement& r) { return Count(r.config, knob::kNodes) > 1; };
  if (!config.contains(knob::kNodes) && std::ranges::any_of(results_, on_several)) {
    int64_t per_node = 1;
    for (const Measurement& result : results_) {
      per_node =
          std::max(per_node, DevicesUsed(result.config) / Count(result.config, knob::kNodes));
    }
    const bool layout_kept = DevicesUsed(complete) == DevicesUsed(like);
    if (!layout_kept) complete[knob::kNodes] = (DevicesUsed(complete) + per_node - 1) / per_node;
  }
  return complete;
}

void Forecaster::Qualify(Prediction& prediction) const {
  const Config config = WithOnes(prediction.config);
  for (const Dimension& dimension : ran_.dimensions()) {
    const std::string& knob = dimension.name;
    const Value& value = config.at(knob);
    if (std::ranges::count(dimension.levels, value) > 0 || !HasEffect(knob, config)) continue;
    const auto number = ToNumber(value);
    const auto beyond = [&](auto compare) {
      return std::ranges::all_of(dimension.levels, [&](const Value& level) {
        return !ToNumber(level) || compare(number, ToNumber(level));
      });
    };
    if (number && !beyond(std::less()) && !beyond(std::greater())) continue;
    prediction.extrapolated.push_back(knob);

    const bool only_one = dimension.levels.size() == 1;
    const bool only_single = only_one && dimension.levels.front() == Value(int64_t{1});
    if (knob == knob::kReplicas && only_single) {
      prediction.unanswerable.emplace_back(
          "no run had several replicas, so the data say nothing about gradient sync");
    } else if (knob == knob::kNodes && only_single) {
      prediction.unanswerable.emplace_back(
          "no run had several nodes, so the data say nothing about sync over the network");
    } else if (!number) {
      prediction.unanswerable.push_back(fmt::format("no run had {}={}", knob, ToString(value)));
    } else if (only_one && knob != knob::kAccumulation) {
      prediction.unanswerable.push_back(
          fmt::format("every run had {}={}, so the data say nothing about its effect", knob,
                      ToString(dimension.levels.front())));
    }
  }
}

std::vector<Prediction> Forecaster::Predict(const std::vector<Config>& configs) const {
  constexpr size_t kAtOnce = 2000;
  // What the data never met may well double a step. The fit is linear about its priors, in which
  // such a cost is small or hidden, and so cannot see that far.
  constexpr double kUnseenCost = 0.4;
  // Student's, as the spreads are themselves estimates; their priors are worth a few results.
  const double reach = StudentQuantile(0.9, static_cast<int>(ran_.size()) + 4);
  const auto estimate = [&](double log, double below, double above) {
    return Estimate{std::exp(log), {std::exp(log - reach * below), std::exp(log + reach * above)}};
  };
  std::vector<Prediction> predictions;
  for (size_t first = 0; first < configs.size(); first += kAtOnce) {
    std::vector<Point> points;
    for (size_t i = first; i < std::min(configs.size(), first + kAtOnce); ++i) {
      points.push_back(encoding_.Encode(WithOnes(configs[i])));
    }
    const std::vector<StepEstimate> steps = steps_.At(points, /*noisy=*/true);
    const std::vector<MemoryEstimate> memory = memory_.At(points);
    for (size_t i = 0; i < points.size(); ++i) {
      Prediction& prediction = predictions.emplace_back(Prediction{configs[first + i]});
      Qualify(prediction);
      const double slower =
          std::hypot(steps[i].slower, prediction.unanswerable.empty() ? 0 : kUnseenCost);
      prediction.step_seconds = estimate(steps[i].log_seconds, steps[i].faster, slower);
      if (memory_.has_peaks()) {
        prediction.memory_bytes =
            estimate(memory[i].log_bytes, memory[i].deviation, memory[i].deviation);
      }
      if (ran_.size() < results_.size()) prediction.chance_ok = memory[i].chance_ok;
    }
  }
  return predictions;
}

double Forecaster::StepSeconds(Config config, const Config& changes) const {
  for (const auto& [knob, value] : changes) config[knob] = value;
  const Point point = encoding_.Encode(config);
  return std::exp(steps_.At({&point, 1}, false).front().log_seconds);
}

Terms Forecaster::Describe() const {
  constexpr int64_t kOne = 1;
  Terms terms{.at = fastest_};
  Config alone = fastest_;
  alone[knob::kReplicas] = alone[knob::kNodes] = kOne;
  const Measurement& shared = std::ranges::max(results_, {}, [](const Measurement& result) {
    return Count(result.config, knob::kReplicas) > 1 ? result.samples_per_second : -1;
  });
  if (shared.ok() && Count(shared.config, knob::kReplicas) > 1) {
    const Point point = encoding_.Encode(shared.config);
    const double timed = steps_.At({&point, 1}, false).front().sync_seconds;
    const double lost = StepSeconds(shared.config, {}) -
                        StepSeconds(shared.config, {{knob::kReplicas, kOne}, {knob::kNodes, kOne}});
    const Dimension* replicas = ran_.FindDimension(knob::kReplicas);
    if (timed > 0 || replicas->levels.size() > 1) {
      terms.sync_seconds = timed > 0 ? timed : std::max(0.0, lost);
      terms.sync_replicas = Count(shared.config, knob::kReplicas);
    }
  }

  const Dimension* batches = ran_.FindDimension(knob::kBatchSize);
  if (batches == nullptr || batches->levels.size() < 2) return terms;
  const int64_t smallest = std::get<int64_t>(std::ranges::min(batches->levels));
  const int64_t largest = std::get<int64_t>(std::ranges::max(batches->levels));
  const auto seconds = [&](int64_t batch) {
    return StepSeconds(alone, {{knob::kBatchSize, batch}, {knob::kAccumulation, kOne}});
  };
  const int64_t half = std::max(smallest, largest / 2);
  const double slope =
      std::max(0.0, (seconds(largest) - seconds(half)) / static_cast<double>(largest - half));
  terms.sample_seconds = slope;
  terms.fixed_seconds = std::max(0.0, seconds(smallest) - slope * static_cast<double>(smallest));

  std::map<int64_t, double> rates;
  double highest = 0;
  for (int64_t batch = largest; batch >= smallest; batch /= 2) {
    rates[batch] = static_cast<double>(batch) / seconds(batch);
    highest = std::max(highest, rates[batch]);
  }
  const auto knee =
      std::ranges::find_if(rates, [&](const auto& at) { return at.second >= 0.9 * highest; });
  terms.still_rising = knee->first == largest;
  if (!terms.still_rising) terms.knee = knee->first;
  return terms;
}

std::optional<double> Forecaster::LeaveOneOut() const {
  constexpr size_t kMostResults = 200;  // Beyond it, the fits would keep the user waiting.
  return results_.size() <= kMostResults ? LeaveOneOutError(encoding_, results_) : std::nullopt;
}

}  // namespace autotune
