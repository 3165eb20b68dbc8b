#include "search/domain/knobs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <variant>

#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"

namespace autotune {

const std::vector<Knob>& BuiltInKnobs() {
  static const std::vector<Knob> kKnobs = {
      {.name = "batch_size", .help = "Samples per replica per micro-step", .most = 1 << 24},
      {.name = "accumulation", .help = "Micro-steps per optimizer step", .most = 1 << 16},
      {.name = "replicas", .help = "Data-parallel replicas", .most = 1 << 20},
      {.name = "nodes", .help = "Hosts; in a tune, N means up to N", .most = 1 << 20},
      {.name = "threads", .help = "Compute threads per replica"},
      {.name = "interop_threads", .help = "Threads per replica that run operators side by side"},
      {.name = "strategy",
       .help = "How replicas update the weights",
       .choices = {"replicated", "parameter_server", "sharded"},
       .needs_peers = true},
      {.name = "parameter_device",
       .help = "Where the weights are updated",
       .choices = {"cpu", "gpu"},
       .needs_peers = true},
      {.name = "backend",
       .help = "The library for collectives",
       .choices = {"gloo", "nccl"},
       .needs_peers = true},
      {.name = "bucket_mb", .help = "All-reduce bucket size in MiB", .needs_peers = true},
      {.name = "precision", .help = "Arithmetic", .choices = {"fp32", "tf32", "bf16", "fp16"}},
      {.name = "layout",
       .help = "Memory order of images",
       .choices = {"contiguous", "channels_last"}},
      {.name = "allocator",
       .help = "Host memory allocator",
       .choices = {"default", "retain", "jemalloc", "tcmalloc"}},
      {.name = "workers", .help = "Input workers per replica", .least = 0},
      {.name = "prefetch", .help = "Batches that each input worker loads ahead"},
  };
  return kKnobs;
}

std::vector<std::string> BuiltInKnobNames() {
  std::vector<std::string> names;
  for (const Knob& knob : BuiltInKnobs()) names.push_back(knob.name);
  return names;
}

const Knob* FindKnob(std::string_view name) {
  const auto found = std::ranges::find(BuiltInKnobs(), name, &Knob::name);
  return found == BuiltInKnobs().end() ? nullptr : &*found;
}

Value ParseKnobValue(std::string_view knob, std::string_view text) {
  text = Trim(text);
  if (text.empty()) throw InputError(fmt::format("{} has an empty value", knob));
  const Knob* built_in = FindKnob(knob);
  if (built_in == nullptr) return ParseValue(text);
  if (!built_in->choices.empty()) {
    std::string choice = CanonicalName(text);
    if (std::ranges::count(built_in->choices, choice) == 0) {
      throw InputError(UnknownName(knob, text, built_in->choices));
    }
    return choice;
  }
  Value value = ParseValue(text);
  const int64_t* count = std::get_if<int64_t>(&value);
  if (count == nullptr || *count < built_in->least || *count > built_in->most) {
    throw InputError(fmt::format("{} must be a whole number from {} to {}, not '{}'", knob,
                                 built_in->least, built_in->most, text));
  }
  return value;
}

bool Choices::Allows(const Value& value) const {
  if (is_range) return value >= values.front() && value <= values.back();
  return std::ranges::count(values, value) > 0;
}

Choices RangeOf(int64_t low, int64_t high) {
  std::set<int64_t> doublings{high};
  for (int64_t size = low; size < high; size = std::max<int64_t>(2 * size, 1)) {
    doublings.insert(size);
  }
  std::set<int64_t> between;
  for (const int64_t size : doublings) {
    for (const int64_t quarters : {5, 6, 7}) {
      const int64_t other = size * quarters / 4;
      if (other < high && !doublings.contains(other)) between.insert(other);
    }
  }
  return {{doublings.begin(), doublings.end()}, {between.begin(), between.end()}, true};
}

Choices ParseChoices(std::string_view knob, std::string_view text) {
  const size_t dots = text.find("..");
  if (dots != std::string_view::npos && ParseNumber(Trim(text.substr(0, dots)))) {
    const Value low = ParseKnobValue(knob, text.substr(0, dots));
    const Value high = ParseKnobValue(knob, text.substr(dots + 2));
    if (!std::holds_alternative<int64_t>(low) || !std::holds_alternative<int64_t>(high) ||
        low > high || std::get<int64_t>(low) < 0) {
      throw InputError(fmt::format(
          "a range runs upwards between whole numbers, as in 8..512; {} has '{}'", knob, text));
    }
    return RangeOf(std::get<int64_t>(low), std::get<int64_t>(high));
  }
  constexpr int kMostListed = 1000;
  if (std::ranges::count(text, ',') >= kMostListed) {
    throw InputError(fmt::format("{} lists more than the limit of {} values", knob, kMostListed));
  }
  Choices choices;
  for (const std::string& part : Split(text, ',')) {
    if (!choices.values.empty() && part.size() > 1 && part[0] == '0' &&
        part.find_first_not_of("0123456789") == std::string::npos) {
      throw InputError(
          fmt::format("in '{}' a comma separates values; write decimals with a point, and "
                      "thousands without a mark",
                      text));
    }
    const Value value = ParseKnobValue(knob, part);
    if (!choices.Allows(value)) choices.values.push_back(value);
  }
  return choices;
}

}  // namespace autotune
