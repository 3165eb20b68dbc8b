#include "search/space/space_builder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/humanize.h"
#include "search/domain/knobs.h"
#include "search/space/rules.h"

namespace autotune {
namespace {

struct KnobValues {
  std::string knob;
  std::vector<Value> values;
  size_t doublings = 0;  // The values after these lie in between.
};

std::vector<KnobValues> MakeAxes(const SpaceRequest& request) {
  Config names;
  for (const auto& [knob, choices] : request.choices) names[knob] = {};
  std::vector<KnobValues> axes;
  for (const std::string& knob : KnobsInOrder(names)) {
    const Choices& choices = request.choices.at(knob);
    KnobValues axis{knob, choices.values, choices.values.size()};
    if (choices.is_range && SplitsBatch(knob) && request.limits.global_batch) {
      std::vector<Value> divisors;
      for (const int64_t divisor : Divisors(*request.limits.global_batch)) {
        if (choices.Allows(divisor)) divisors.emplace_back(divisor);
      }
      if (!divisors.empty()) axis = {knob, divisors, divisors.size()};
    } else if (request.in_between) {
      axis.values.insert(axis.values.end(), choices.in_between.begin(), choices.in_between.end());
    }
    axes.push_back(axis);
  }
  return axes;
}

class Enumeration {
 public:
  explicit Enumeration(const SpaceRequest& request) : request_(request), axes_(MakeAxes(request)) {
    constexpr double kMostLayouts = 10 * kMaxConfigs;
    double layouts = 1;
    for (const KnobValues& axis : axes_) {
      const bool lays_out = SplitsBatch(axis.knob) || axis.knob == knob::kNodes;
      (lays_out ? layouts : mixes_of_layout_) *= static_cast<double>(axis.values.size());
      layout_axes_ += lays_out;
    }
    Config config;
    too_large_ = layouts > kMostLayouts;
    VisitLayouts(0, config, false);
    if (too_large_) return;
    for (auto& [layout, in_between] : layouts_) Visit(layout_axes_, layout, in_between);
  }

  bool too_large() const { return too_large_; }

  BuiltSpace Finish() && {
    if (valid_.size() == 0 && crowded_.size() > 0) return {std::move(crowded_), left_out_};
    if (valid_.size() == 0) Refuse();
    if (crowded_.size() > 0) {
      left_out_.insert("they need more than " + Plural(request_.machine.cpus, "CPU"));
    }
    return {std::move(valid_), left_out_};
  }

 private:
  // The knobs that divide the work come first. Most of their mixes are wrong, and the count of the
  // others tells the size of the space before it is made.
  void VisitLayouts(size_t depth, Config& config, bool in_between) {
    if (too_large_) return;
    if (depth < layout_axes_) {
      ForEachValue(depth, config, in_between, &Enumeration::VisitLayouts);
    } else if (request_.limits.Allow(GlobalBatch(config)) && IsValid(config)) {
      layouts_.emplace_back(config, in_between);
      too_large_ = static_cast<double>(layouts_.size()) * mixes_of_layout_ > kMaxConfigs ||
                   layouts_.size() > kMaxConfigs / 10;
    }
  }

  void Visit(size_t depth, Config& config, bool in_between) {
    if (depth < axes_.size()) {
      ForEachValue(depth, config, in_between, &Enumeration::Visit);
    } else if (IsValid(config)) {
      Consider(config, in_between);
    }
  }

  void ForEachValue(size_t depth, Config& config, bool in_between,
                    void (Enumeration::*visit)(size_t, Config&, bool)) {
    const KnobValues& axis = axes_[depth];
    for (size_t i = 0; i < axis.values.size(); ++i) {
      config[axis.knob] = axis.values[i];
      (this->*visit)(depth + 1, config, in_between || i >= axis.doublings);
    }
  }

  bool IsValid(const Config& config) {
    const auto reason = Violation(config, request_.machine, request_.traits);
    if (!reason) return true;
    left_out_.insert(*reason);
    // A mix with a valid layout is the nearer miss.
    if (!first_invalid_ || config.size() > first_invalid_->size()) first_invalid_ = config;
    return false;
  }

  void Consider(const Config& config, bool in_between) {
    Config effective = config;
    std::erase_if(effective, [&](const auto& entry) { return !HasEffect(entry.first, config); });
    if (effective.size() < config.size() && !seen_.insert(ToString(effective)).second) return;
    const bool crowded = !request_.oversubscribe &&
                         Oversubscribes(config, request_.machine, request_.traits) &&
                         !SharesCpusAsToday(config);
    (crowded ? crowded_ : valid_).Add(config, in_between);
  }

  bool SharesCpusAsToday(const Config& config) const {
    const Config& today = request_.today;
    return !today.empty() && RanksPerNode(config) == RanksPerNode(today) &&
           Count(config, knob::kThreads) == Count(today, knob::kThreads) &&
           Count(config, knob::kWorkers, 0) == Count(today, knob::kWorkers, 0);
  }

  [[noreturn]] void Refuse() const {
    if (std::optional<Config> invalid = first_invalid_) {
      for (const KnobValues& axis : axes_) invalid->try_emplace(axis.knob, axis.values.front());
      RequireValid(*invalid, request_.machine, request_.traits);
    }
    Config smallest;
    for (const KnobValues& axis : axes_) smallest[axis.knob] = std::ranges::min(axis.values);
    const BatchLimits& limits = request_.limits;
    if (!limits.global_batch) {
      throw InputError(fmt::format(
          "the smallest global batch that these knobs make is {}, above --max-global-batch {}",
          GlobalBatch(smallest), limits.max_global_batch.value_or(0)));
    }
    throw InputError(fmt::format(
        "no allowed batch_size x accumulation x replicas makes a global batch of exactly {}; the "
        "nearest totals that they can make are {}",
        *limits.global_batch, NearestMade(*limits.global_batch)));
  }

  std::string NearestMade(int64_t total) const {
    // A range can take any size, so only the listed values and the low ends of ranges bind.
    std::set<int64_t> units{1};
    bool stretches = false;
    for (const auto& [knob, choices] : request_.choices) {
      if (!SplitsBatch(knob)) continue;
      stretches |= choices.is_range && choices.values.front() <= Value(int64_t{2});
      std::set<int64_t> products;
      for (const Value& value : choices.values) {
        for (const int64_t unit : units) products.insert(unit * std::get<int64_t>(value));
      }
      units = products;
    }
    if (stretches) return NearestTotals(total, *units.begin());
    std::vector<int64_t> nearest;
    const auto above = units.upper_bound(total);
    if (above != units.begin()) nearest.push_back(*std::prev(above));
    if (above != units.end()) nearest.push_back(*above);
    return fmt::format("{}", fmt::join(nearest, " or "));
  }

  const SpaceRequest& request_;
  std::vector<KnobValues> axes_;
  Space valid_;
  Space crowded_;
  std::set<std::string> seen_;
  std::set<std::string> left_out_;
  std::optional<Config> first_invalid_;
  size_t layout_axes_ = 0;
  double mixes_of_layout_ = 1;
  std::vector<std::pair<Config, bool>> layouts_;  // And whether each lies in between.
  bool too_large_ = false;
};

}  // namespace

BuiltSpace BuildSpace(const SpaceRequest& request) {
  if (Enumeration all(request); !all.too_large()) return std::move(all).Finish();
  if (!request.in_between) {
    throw InputError(
        fmt::format("the knobs make more than {} mixes, or {} ways to divide the work; list fewer "
                    "values or pin some",
                    kMaxConfigs, kMaxConfigs / 10));
  }
  SpaceRequest doublings = request;
  doublings.in_between = false;
  return BuildSpace(doublings);
}

void RequireValid(const Config& config, const Machine& machine, const WorkloadTraits& traits) {
  const auto reason = Violation(config, machine, traits);
  if (!reason) return;
  std::vector<std::string> mixes;
  for (const Config& change : NearestValid(config, machine, traits))
    mixes.push_back(ToString(change));
  if (mixes.empty()) throw InvalidMix(*reason);
  throw InvalidMix(fmt::format("{}. It is valid with {}", *reason, fmt::join(mixes, ", or with ")));
}

std::vector<int64_t> Divisors(int64_t number) {
  std::set<int64_t> divisors;
  for (int64_t d = 1; d * d <= number; ++d) {
    if (number % d == 0) divisors.insert({d, number / d});
  }
  return {divisors.begin(), divisors.end()};
}

std::string NearestTotals(int64_t total, int64_t unit) {
  const int64_t below = (total - 1) / unit * unit;
  const int64_t above = (total / unit + 1) * unit;
  return below > 0 ? fmt::format("{} or {}", below, above) : std::to_string(above);
}

}  // namespace autotune
