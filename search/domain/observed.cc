#include "search/domain/observed.h"

#include <string_view>
#include <variant>

#include "search/domain/knobs.h"

namespace autotune {

namespace {

template <typename Self, typename Visit>
void ForEachFact(Self& observed, const Visit& visit) {
  visit("allocator_retries", observed.allocator_retries);
  visit("batch_bytes", observed.batch_bytes);
  visit("batch_norm_layers", observed.batch_norm_layers);
  visit("broken_file", observed.broken_file);
  visit("broken_files", observed.broken_files);
  visit("checkpoints", observed.checkpoints);
  visit("code", observed.code);
  visit("counted_by", observed.counted_by);
  visit("dataset", observed.dataset);
  visit("dataset_size", observed.dataset_size);
  visit("device", observed.device);
  visit("ended_by_itself", observed.ended_by_itself);
  visit("evaluations", observed.evaluations);
  visit("first_loss", observed.first_loss);
  visit("fp32_loss", observed.fp32_loss);
  visit("global_batch", observed.global_batch);
  visit("gpus", observed.gpus);
  visit("input_cpu_share", observed.input_cpu_share);
  visit("non_finite_steps", observed.non_finite_steps);
  visit("optimizer_bytes", observed.optimizer_bytes);
  visit("own_threads", observed.own_threads);
  visit("parameter_bytes", observed.parameter_bytes);
  visit("samples_per_step", observed.samples_per_step);
  visit("shapes", observed.shapes);
  visit("slowest_host", observed.slowest_host);
  visit("slowest_rank", observed.slowest_rank);
  visit("slowest_rank_ratio", observed.slowest_rank_ratio);
  visit("steps_by", observed.steps_by);
  visit("torch", observed.torch);
  visit("torch_by_host", observed.torch_by_host);
}

// Each returns whether the value has the field's type.
bool Assign(std::string& field, const Value& value) {
  field = ToString(value);
  return true;
}

bool Assign(std::optional<int64_t>& field, const Value& value) {
  const auto* whole = std::get_if<int64_t>(&value);
  field = whole != nullptr ? std::optional(*whole) : std::nullopt;
  return field.has_value();
}

bool Assign(std::optional<double>& field, const Value& value) {
  field = ToNumber(value);
  return field.has_value();
}

}  // namespace

void Observed::Set(const std::string& name, const Value& value) {
  if (FindReservedKnob(name) != nullptr) {
    knobs[name] = value;
    return;
  }
  others[name] = value;
  ForEachFact(*this, [&](std::string_view own_name, auto& field) {
    if (own_name == name && Assign(field, value)) others.erase(name);
  });
}

std::vector<std::pair<std::string, Value>> Observed::Facts() const {
  std::map<std::string, Value> rest = others;
  ForEachFact(*this, [&]<typename Field>(const char* name, const Field& field) {
    if constexpr (std::is_same_v<Field, std::string>) {
      if (!field.empty()) rest[name] = field;
    } else if (field) {
      rest[name] = ParseValue(ToString(*field));  // A whole number is written as one.
    }
  });
  std::vector<std::pair<std::string, Value>> facts;
  for (const std::string& knob : KnobsInOrder(knobs)) facts.emplace_back(knob, knobs.at(knob));
  facts.insert(facts.end(), rest.begin(), rest.end());
  return facts;
}

}  // namespace autotune
