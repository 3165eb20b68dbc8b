#include "search/surrogate/features.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <variant>

#include "search/space/rules.h"

namespace autotune {
namespace {

struct KnobPrior {
  bool has_formula;
  PerQuantity effect;
};

// A knob that is not listed is the user's own, and may do anything.
KnobPrior PriorOf(const std::string& knob) {
  static const std::map<std::string, KnobPrior> kPriors = {
      // clang-format off
      //                           work  sync  update input memory
      {"batch_size",        {true, {0.08, 0.10, 0.10, 0.10, 0.03}}},
      {"accumulation",      {true, {0.02, 0.05, 0.05, 0.05, 0.02}}},
      {"replicas",          {true, {0.04, 0.15, 0.15, 0.20, 0.05}}},
      {"nodes",             {true, {0.03, 0.20, 0.03, 0.10, 0.02}}},
      {"threads",           {true, {0.08, 0.10, 0.20, 0.20, 0.03}}},
      {"workers",           {true, {0.08, 0.05, 0.05, 0.30, 0.15}}},
      {"tensor_parallel",   {true, {0.15, 0.20, 0.20, 0.05, 0.10}}},
      {"pipeline_parallel", {true, {0.15, 0.20, 0.20, 0.05, 0.10}}},
      {"zero_stage",        {true, {0.10, 0.30, 0.20, 0.05, 0.05}}},
      {"strategy",          {true, {0.03, 0.40, 0.30, 0.02, 0.08}}},
      {"parameter_device",  {true, {0.02, 0.50, 1.00, 0.02, 0.05}}},
      {"backend",           {true, {0.02, 0.60, 0.05, 0.02, 0.02}}},
      {"bucket_mb",         {true, {0.02, 0.20, 0.02, 0.02, 0.02}}},
      {"interop_threads",   {true, {0.03, 0.03, 0.03, 0.03, 0.02}}},
      {"prefetch",          {true, {0.02, 0.02, 0.02, 0.20, 0.10}}},
      {"precision",         {true, {0.35, 0.15, 0.15, 0.05, 0.20}}},
      {"layout",            {true, {0.20, 0.05, 0.10, 0.05, 0.05}}},
      {"allocator",         {true, {0.12, 0.15, 0.40, 0.10, 0.15}}},
      // clang-format on
  };
  const auto found = kPriors.find(knob);
  return found != kPriors.end() ? found->second : KnobPrior{false, {0.3, 0.3, 0.2, 0.2, 0.3}};
}

// The direction in which a value usually works, and a cautious size.
PerQuantity ExpectedOf(const std::string& knob, const std::string& value) {
  static const std::map<std::pair<std::string, std::string>, PerQuantity> kExpected = {
      // Tensor cores, and half the bytes for activations.
      {{"precision", "tf32"}, {-0.2, 0, 0, 0, 0}},
      {{"precision", "bf16"}, {-0.5, 0, 0, 0, -0.3}},
      {{"precision", "fp16"}, {-0.5, 0, 0.2, 0, -0.3}},
      // The order that convolution kernels work in, so no reordering around each of them.
      {{"layout", "channels_last"}, {-0.1, 0, 0, 0, 0}},
      // Memory that is kept need not be faulted in again.
      {{"allocator", "retain"}, {-0.1, 0, -0.3, 0, 0.15}},
      {{"allocator", "tcmalloc"}, {-0.1, 0, -0.3, 0, 0.1}},
      {{"allocator", "jemalloc"}, {-0.05, 0, -0.1, 0, 0.1}},
      // Through the host instead of from GPU to GPU.
      {{"backend", "gloo"}, {0, 1.5, 0, 0, 0}},
      {{"parameter_device", "cpu"}, {0, 0.5, 1.5, 0, 0}},
  };
  const auto found = kExpected.find({knob, value});
  return found != kExpected.end() ? found->second : PerQuantity{};
}

double Amount(const Config& config, std::string_view knob, int64_t least = 1) {
  return static_cast<double>(std::max(least, Count(config, knob, least)));
}

}  // namespace

double Point::devices_per_node() const {
  return std::max(1.0, replicas * tensor_parallel * pipeline_parallel / nodes);
}

double Encoding::Ruler::Stretch(double number) const {
  return logarithmic ? std::log2(std::max(number + shift, 1e-12)) : number;
}

Encoding::Encoding(const Space& space) {
  constexpr double kDoublings = 2;  // Hardware effects change over about two doublings of a count.
  for (const Dimension& dimension : space.dimensions()) {
    const KnobPrior prior = PriorOf(dimension.name);
    std::vector<double> numbers;
    for (const Value& level : dimension.levels) {
      if (const auto number = ToNumber(level)) numbers.push_back(*number);
    }
    const bool numeric = numbers.size() == dimension.levels.size();
    axes_.push_back(
        {dimension.name, numeric, dimension.levels.size() > 1, prior.has_formula, prior.effect});
    Ruler ruler{dimension.levels};
    if (numeric) {
      const auto [least, most] = std::ranges::minmax(numbers);
      ruler.logarithmic = least >= 0;
      ruler.shift = least == 0 || dimension.name == "workers" ? 1 : 0;
      const double span = ruler.Stretch(most) - ruler.Stretch(least);
      ruler.centre = ruler.Stretch(least) + span / 2;
      // The user's own knob was given the range over which it matters.
      const bool by_range = span > 0 && (!prior.has_formula || dimension.name == "zero_stage");
      ruler.length = !by_range ? kDoublings
                               : (ruler.logarithmic ? std::min(span / 1.5, kDoublings) : span / 2);
    }
    rulers_.push_back(ruler);
    scales_.on_cpu |= dimension.name == "threads" && axes_.back().varies;
    scales_.has_workers |= dimension.name == "workers";
  }

  const size_t stride = space.size() / 1000 + 1;
  std::vector<double> log_batches;
  std::set<int64_t> totals;
  for (size_t index = 0; index < space.size(); index += stride) {
    const Config config = space.At(index);
    const double batch = Amount(config, "batch_size") / Amount(config, "tensor_parallel");
    totals.insert(GlobalBatch(config));
    log_batches.push_back(std::log(batch));
    scales_.largest_batch = std::max(scales_.largest_batch, batch);
  }
  scales_.typical_batch = std::exp(Mean(log_batches));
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
  const std::string strategy = Text(config, "strategy");
  Point point{.batch = Amount(config, "batch_size"),
              .accumulation = Amount(config, "accumulation"),
              .replicas = Amount(config, "replicas"),
              .nodes = Amount(config, "nodes"),
              .threads = Amount(config, "threads"),
              .workers = Amount(config, "workers", 0),
              .tensor_parallel = Amount(config, "tensor_parallel"),
              .pipeline_parallel = Amount(config, "pipeline_parallel"),
              .zero_stage = Amount(config, "zero_stage", strategy == "sharded" ? 1 : 0),
              .overlaps_sync = strategy != "sharded" && strategy != "parameter_server",
              .has_server = strategy == "parameter_server"};
  point.coordinates.reserve(axes_.size());
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    const std::string& knob = axes_[axis].name;
    const auto entry = config.find(knob);
    const bool counts = entry != config.end() && HasEffect(knob, config);
    const Value& value = counts ? entry->second : rulers_[axis].levels.front();
    point.coordinates.push_back(Coordinate(axis, value));
    if (const auto* word = std::get_if<std::string>(&value)) {
      // Relative to the first level, so that a knob with a single value shifts nothing.
      const PerQuantity own = ExpectedOf(knob, *word);
      const PerQuantity first = ExpectedOf(knob, ToString(rulers_[axis].levels.front()));
      for (size_t q = 0; q < kQuantities; ++q) point.expected[q] += own[q] - first[q];
    }
  }
  return point;
}

Scales Encoding::ScalesFor(std::span<const Measurement> seen) const {
  Scales scales = scales_;
  for (const Measurement& result : seen) {
    if (result.memory_bytes && result.host_memory_bytes) {
      scales.on_cpu = result.memory_bytes == result.host_memory_bytes;
    }
  }
  return scales;
}

}  // namespace autotune
