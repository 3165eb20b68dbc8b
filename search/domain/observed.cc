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
  visit("caches_input", observed.caches_input);
  visit("checkpoints", observed.checkpoints);
  visit("code", observed.code);
  visit("copies_by_ranks", observed.copies_by_ranks);
  visit("copies_by_workers", observed.copies_by_workers);
  visit("counted_by", observed.counted_by);
  visit("dataset", observed.dataset);
  visit("dataset_size", observed.dataset_size);
  visit("debug_line", observed.debug_line);
  visit("debug_modes", observed.debug_modes);
  visit("device", observed.device);
  visit("doing", observed.doing);
  visit("ended_by_itself", observed.ended_by_itself);
  visit("epoch_cut_after", observed.epoch_cut_after);
  visit("epoch_steps", observed.epoch_steps);
  visit("epochs_seen", observed.epochs_seen);
  visit("evaluation_batch", observed.evaluation_batch);
  visit("evaluation_counts", observed.evaluation_counts);
  visit("evaluation_cut", observed.evaluation_cut);
  visit("evaluation_place", observed.evaluation_place);
  visit("evaluations", observed.evaluations);
  visit("first_loss", observed.first_loss);
  visit("fp32_loss", observed.fp32_loss);
  visit("global_batch", observed.global_batch);
  visit("gpus", observed.gpus);
  visit("input_cpu_share", observed.input_cpu_share);
  visit("keras", observed.keras);
  visit("live_knobs", observed.live_knobs);
  visit("loss_mean", observed.loss_mean);
  visit("metric_rounding", observed.metric_rounding);
  visit("non_finite_steps", observed.non_finite_steps);
  visit("not_rehearsed", observed.not_rehearsed);
  visit("optimizer_bytes", observed.optimizer_bytes);
  visit("own_threads", observed.own_threads);
  visit("parameter_bytes", observed.parameter_bytes);
  visit("peak_in", observed.peak_in);
  visit("precision_slowdown", observed.precision_slowdown);
  visit("rehearsal", observed.rehearsal);
  visit("rehearsal_error", observed.rehearsal_error);
  visit("run_may_end_early", observed.run_may_end_early);
  visit("run_steps", observed.run_steps);
  visit("run_steps_by", observed.run_steps_by);
  visit("samples_per_step", observed.samples_per_step);
  visit("scan_error", observed.scan_error);
  visit("scanned_share", observed.scanned_share);
  visit("shapes", observed.shapes);
  visit("sizes_vary", observed.sizes_vary);
  visit("skipped_share", observed.skipped_share);
  visit("slowest_host", observed.slowest_host);
  visit("slowest_rank", observed.slowest_rank);
  visit("slowest_rank_ratio", observed.slowest_rank_ratio);
  visit("steps_by", observed.steps_by);
  visit("steps_to_execute", observed.steps_to_execute);
  visit("switch_error", observed.switch_error);
  visit("torch", observed.torch);
  visit("torch_by_host", observed.torch_by_host);
  visit("traced_step", observed.traced_step);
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

std::optional<Value> Observed::ValueOf(KnobName knob) const {
  if (knobs.contains(knob)) return knobs.at(knob);
  const auto other = others.find(knob);
  return other != others.end() ? std::optional(other->second) : std::nullopt;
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
