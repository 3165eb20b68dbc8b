#include "search/policy/planner.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <unordered_set>
#include <utility>

#include "search/domain/objective.h"

namespace autotune {
namespace {

constexpr size_t kMostAtOnce = 1200;  // A space up to this size is looked at whole.
constexpr size_t kSample = 500;
constexpr size_t kNeighbours = 250;
constexpr int kClimbs = 3;

struct Candidate {
  size_t index;
  Expectation expected;
  double score;
};

class Planning {
 public:
  Planning(const Space& space, const Surrogates& surrogates, const PlanRequest& request)
      : space_(space), surrogates_(surrogates), request_(request), random_(request.seed) {}

  Plan Run() {
    std::vector<size_t> all(space_.size());
    std::iota(all.begin(), all.end(), 0);
    if (space_.size() <= kMostAtOnce) {
      Consider(all, kMostAtOnce);
      return Finish();
    }
    Consider(std::move(all), kSample);
    std::vector<size_t> centres;
    for (const Config& leader : request_.leaders) {
      if (const auto index = space_.Find(leader)) centres.push_back(*index);
    }
    for (int climb = 0; climb < kClimbs && !candidates_.empty(); ++climb) {
      centres.push_back(std::ranges::max(candidates_, {}, &Candidate::score).index);
      Consider(Near(centres), kNeighbours);
      centres.clear();
    }
    return Finish();
  }

 private:
  // Those one knob away, then those two away, since knobs that share a constraint move in pairs.
  std::vector<size_t> Near(const std::vector<size_t>& centres) {
    std::array<std::vector<size_t>, 3> rings;
    for (const size_t centre : centres) {
      const auto from = space_.levels(centre);
      for (size_t index = 0; index < space_.size(); ++index) {
        const auto to = space_.levels(index);
        size_t distance = 0;
        for (size_t d = 0; d < from.size() && distance < rings.size(); ++d) {
          distance += from[d] != to[d];
        }
        if (distance < rings.size()) rings[distance].push_back(index);
      }
    }
    Consider(rings[1], kNeighbours);
    return rings[2];
  }

  // Scores up to `most` of them that are open and new, picked at random.
  void Consider(std::vector<size_t> indices, size_t most) {
    std::vector<Config> configs;
    for (size_t i = 0; i < indices.size() && configs.size() < most; ++i) {
      std::swap(indices[i], indices[i + random_() % (indices.size() - i)]);
      if (!seen_.insert(indices[i]).second) continue;
      Config config = space_.At(indices[i]);
      if (!request_.is_open(config)) continue;
      indices[configs.size()] = indices[i];
      configs.push_back(std::move(config));
    }
    std::vector<Expectation> expectations = surrogates_.Of(configs);
    for (size_t i = 0; i < expectations.size(); ++i) {
      if (request_.log_memory_ceiling && expectations[i].log_memory > *request_.log_memory_ceiling)
        continue;
      if (request_.least_rate) {
        const double margin = expectations[i].log_rate - std::log(request_.least_rate(configs[i]));
        expectations[i].chance_ok *= NormalCdf(margin / expectations[i].upside);
      }
      if (request_.needs_no_start && request_.needs_no_start(configs[i])) {
        Expectation& expected = expectations[i];
        expected.needs_start = false;
        expected.cost_seconds =
            std::min(expected.cost_seconds, SecondsOfTurn(expected.step_seconds));
        expected.most_seconds =
            std::min(expected.most_seconds, SecondsOfTurn(expected.most_step_seconds));
      }
      candidates_.push_back({indices[i], expectations[i], Score(expectations[i])});
    }
  }

  // Logarithmic, so that it still ranks configs whose gain is all but ruled out.
  double Score(const Expectation& expected) const {
    if (!request_.log_rate_to_beat)
      return expected.log_rate + 2 * std::log(expected.chance_ok + 1e-12);
    const double z = (expected.log_rate - *request_.log_rate_to_beat) / expected.upside;
    const double log_gain = z > -5 ? std::log(z * NormalCdf(z) + NormalDensity(z))
                                   : std::log(NormalDensity(0) / (z * z)) - z * z / 2;
    const bool costs = request_.weigh_cost && expected.cost_seconds > 0;
    return log_gain + std::log(expected.upside * (expected.chance_ok + 1e-12)) -
           (costs ? std::log(expected.cost_seconds) : 0);
  }

  double ChanceOfGain(const Expectation& expected) const {
    if (!request_.log_rate_to_beat) return expected.chance_ok;
    return expected.chance_ok * NormalCdf((expected.log_rate - *request_.log_rate_to_beat - kTie) /
                                          (request_.tail_widening * expected.upside));
  }

  Plan Finish() const {
    // A size between the doublings must promise more than all that has run or is likely to fit.
    std::optional<double> bar = request_.log_rate_to_beat;
    for (const Candidate& candidate : candidates_) {
      if (bar && !space_.in_between(candidate.index) && candidate.expected.chance_ok > 0.5) {
        bar = std::max(*bar, candidate.expected.log_rate - kTie);
      }
    }
    Plan plan;
    const Candidate* best = nullptr;
    for (const Candidate& candidate : candidates_) {
      const bool promising = bar && candidate.expected.log_rate > *bar + kTie;
      if (space_.in_between(candidate.index) && !promising) continue;
      plan.any_open = true;
      plan.chance_of_gain = std::max(plan.chance_of_gain, ChanceOfGain(candidate.expected));
      if (request_.is_affordable(candidate.expected) &&
          (best == nullptr || candidate.score > best->score)) {
        best = &candidate;
      }
    }
    if (best != nullptr) {
      plan.config = space_.At(best->index);
      plan.expected = best->expected;
    }
    return plan;
  }

  const Space& space_;
  const Surrogates& surrogates_;
  const PlanRequest& request_;
  std::mt19937_64 random_;
  std::unordered_set<size_t> seen_;
  std::vector<Candidate> candidates_;
};

}  // namespace

Surrogates::Surrogates(const Encoding& encoding, std::span<const Measurement> results,
                       std::optional<double> usable_bytes, bool noisy)
    : encoding_(&encoding),
      steps_(encoding, results),
      memory_(encoding, results, usable_bytes),
      costs_(results),
      noisy_(noisy) {}

std::vector<Expectation> Surrogates::Of(std::span<const Config> configs) const {
  std::vector<Point> points;
  points.reserve(configs.size());
  for (const Config& config : configs) points.push_back(encoding_->Encode(config));
  const std::vector<StepEstimate> steps = steps_.At(points, noisy_);
  const std::vector<MemoryEstimate> memory = memory_.At(points);
  std::vector<Expectation> expectations;
  expectations.reserve(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    const auto step = [&](double deviations) {
      return std::exp(steps[i].log_seconds + deviations * steps[i].slower);
    };
    const auto cost = [&](double deviations) { return costs_.Seconds(step(deviations)); };
    expectations.push_back({.log_rate = std::log(points[i].samples()) - steps[i].log_seconds,
                            .upside = steps[i].faster,
                            .step_seconds = std::exp(steps[i].log_seconds),
                            .log_memory = memory[i].log_bytes,
                            .chance_ok = memory[i].chance_ok,
                            .cost_seconds = cost(steps[i].slower / 2),  // A log-normal's mean.
                            .most_seconds = cost(1.28),
                            .most_step_seconds = step(1.28)});
  }
  return expectations;
}

Plan ChooseProbe(const Space& space, const Surrogates& surrogates, const PlanRequest& request) {
  return Planning(space, surrogates, request).Run();
}

}  // namespace autotune
