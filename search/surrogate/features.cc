#include "search/surrogate/features.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>

#include "search/domain/knobs.h"

namespace autotune {
namespace {

// A knob of the user's own may do anything.
constexpr PerQuantity kUnknownEffect{0.3, 0.3, 0.2, 0.2, 0.3};

// Null for a knob of the user's own, which may share its name with a row that is not reserved.
const Knob* RowOf(const Dimension& dimension) {
  const Knob* knob = FindKnob(dimension.name);
  if (knob == nullptr || knob->is_reserved || knob->choices.empty()) return knob;
  const auto is_in_domain = [&](const Value& level) {
    return std::ranges::count(knob->choices, ToString(level)) > 0;
  };
  return std::ranges::all_of(dimension.levels, is_in_domain) ? knob : nullptr;
}

PerQuantity ExpectedOf(const Knob& knob, const Value& value) {
  const auto found = knob.expected.find(ToString(value));
  return found != knob.expected.end() ? found->second : PerQuantity{};
}

double Amount(const Config& config, KnobName knob, int64_t least = 1) {
  return static_cast<double>(std::max(least, Count(config, knob, least)));
}

}  // namespace

double Point::devices_per_node() const { return std::max(1.0, replicas * model_shards() / nodes); }

double Encoding::Ruler::Stretch(double number) const {
  return logarithmic ? std::log2(std::max(number + shift, 1e-12)) : number;
}

Encoding::Encoding(const Space& space) {
  constexpr double kDoublings = 2;  // Hardware effects change over about two doublings of a count.
  for (const Dimension& dimension : space.dimensions()) {
    const Knob* row = RowOf(dimension);
    std::vector<double> numbers;
    for (const Value& level : dimension.levels) {
      if (const auto number = ToNumber(level)) numbers.push_back(*number);
    }
    const bool numeric = numbers.size() == dimension.levels.size();
    axes_.push_back({dimension.name, numeric, dimension.levels.size() > 1, row != nullptr,
                     row != nullptr ? row->effect : kUnknownEffect});
    Ruler ruler{dimension.levels, row};
    if (numeric) {
      const auto [least, most] = std::ranges::minmax(numbers);
      ruler.logarithmic = least >= 0;
      ruler.shift = least == 0 || dimension.name == knob::kWorkers ? 1 : 0;
      const double span = ruler.Stretch(most) - ruler.Stretch(least);
      ruler.centre = ruler.Stretch(least) + span / 2;
      // The user's own knob was given the range over which it matters.
      const bool by_range = span > 0 && (row == nullptr || dimension.name == knob::kZeroStage);
      ruler.length = !by_range ? kDoublings
                               : (ruler.logarithmic ? std::min(span / 1.5, kDoublings) : span / 2);
    }
    rulers_.push_back(ruler);
    scales_.on_cpu |= dimension.name == knob::kThreads && axes_.back().varies;
    scales_.has_workers |= dimension.name == knob::kWorkers;
  }

  const size_t stride = space.size() / 1000 + 1;
  std::vector<double> log_batches;
  std::vector<double> log_shards;
  std::set<int64_t> totals;
  for (size_t index = 0; index < space.size(); index += stride) {
    const Config config = space.At(index);
    const double batch = Amount(config, knob::kBatchSize) / Amount(config, knob::kTensorParallel);
    totals.insert(GlobalBatch(config));
    log_batches.push_back(std::log(batch));
    log_shards.push_back(
        std::log(Amount(config, knob::kTensorParallel) * Amount(config, knob::kPipelineParallel)));
    scales_.largest_batch = std::max(scales_.largest_batch, batch);
  }
  scales_.typical_batch = std::exp(Mean(log_batches));
  scales_.model_share = std::exp(-0.5 * Mean(log_shards));
  scales_.full_batch = totals.size() > 1 ? scales_.largest_batch : 3 * scales_.typical_batch;
}

double Encoding::Coordinate(size_t axis, const Value& value) const {
  const Ruler& ruler = rulers_[axis];
  if (axes_[axis].numeric) {
    const auto number = ToNumber(value);
    return number ? (ruler.Stretch(*number) - ruler.centre) / ruler.length : 0;
  }
  return static_cast<double>(std::ranges::find(ruler.levels, value) - ruler.levels.begin());
}

Point Encoding::Encode(const Config& config) const {
  const std::string strategy = Text(config, knob::kStrategy);
  Point point{.batch = Amount(config, knob::kBatchSize),
              .accumulation = Amount(config, knob::kAccumulation),
              .replicas = Amount(config, knob::kReplicas),
              .nodes = Amount(config, knob::kNodes),
              .threads = Amount(config, knob::kThreads),
              .workers = Amount(config, knob::kWorkers, 0),
              .tensor_parallel = Amount(config, knob::kTensorParallel),
              .pipeline_parallel = Amount(config, knob::kPipelineParallel),
              .zero_stage = Amount(config, knob::kZeroStage, strategy == "sharded" ? 1 : 0),
              .overlaps_sync = strategy != "sharded" && strategy != "parameter_server",
              .has_server = strategy == "parameter_server",
              .recomputes = Text(config, knob::kRecompute) == "on"};
  point.restarts_workers = point.workers > 0 && Text(config, knob::kPersistentWorkers) != "on";
  point.coordinates.reserve(axes_.size());
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    const std::string& knob = axes_[axis].name;
    const auto entry = config.find(knob);
    const bool counts = entry != config.end() && HasEffect(knob, config);
    const Value& value = counts ? entry->second : rulers_[axis].levels.front();
    point.coordinates.push_back(Coordinate(axis, value));
    if (const Knob* row = rulers_[axis].row; row != nullptr && !row->expected.empty()) {
      // Relative to the first level, so that a knob with a single value shifts nothing.
      const PerQuantity own = ExpectedOf(*row, value);
      const PerQuantity first = ExpectedOf(*row, rulers_[axis].levels.front());
      for (size_t q = 0; q < kQuantities; ++q) point.expected[q] += own[q] - first[q];
    }
  }
  return point;
}

Scales Encoding::ScalesFor(std::span<const Measurement> seen) const {
  Scales scales = scales_;
  for (const Measurement& result : seen) {
    scales.has_epochs |= result.epoch_change_seconds.has_value();
    if (result.memory_bytes && result.host_memory_bytes) {
      scales.on_cpu = result.memory_bytes == result.host_memory_bytes;
    }
  }
  return scales;
}

}  // namespace autotune
