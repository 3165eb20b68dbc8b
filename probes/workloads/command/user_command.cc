#include "probes/workloads/command/user_command.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/input_error.h"
#include "base/names.h"
#include "probes/system/knob_environment.h"
#include "probes/workloads/command/routing.h"
#include "search/domain/knob_table.h"
#include "search/domain/knobs.h"
#include "search/domain/parallelism.h"
#include "search/domain/value.h"

namespace autotune {
namespace {

using Words = UserCommand::Words;

Words WordsFor(const UserCommand& command, const Placeholder& placeholder, const Config& config,
               const Scratch& scratch) {
  if (placeholder.knobs.empty()) {
    return {scratch.is_probe ? scratch.folder.string()
                             : placeholder.today.value_or(scratch.folder)};
  }
  if (placeholder.is_product()) return {std::to_string(placeholder.Product(config))};
  const std::string& knob = placeholder.knobs.front();
  if (!config.contains(knob)) throw InputError("the config has no value for " + placeholder.text);
  const std::string value = Text(config, knob);
  const auto meanings = command.meanings.find(knob);
  const bool mapped = meanings != command.meanings.end() && meanings->second.contains(value);
  return mapped ? meanings->second.at(value) : Words{value};
}

// Only a placeholder that is a whole argument can become several, or none.
Words Expand(const UserCommand& command, const std::string& text, const Config& config,
             const Scratch& scratch) {
  std::string expanded;
  for (const Piece& piece : ParsePlaceholders(text, command.own_knobs)) {
    expanded += piece.text;
    if (!piece.placeholder) continue;
    Words words = WordsFor(command, *piece.placeholder, config, scratch);
    if (piece.placeholder->text == text) return words;
    expanded += fmt::format("{}", fmt::join(words, " "));
  }
  return {expanded};
}

Value DefaultOf(const Placeholder& placeholder) {
  const std::string& knob = placeholder.knobs.front();
  try {
    return ParseKnobValue(knob, placeholder.today.value_or(""));
  } catch (const InputError& error) {
    const Knob* row = FindReservedKnob(knob);
    if (row == nullptr || row->choices.empty()) throw;
    throw InputError(fmt::format(
        "{0}: {1}\nWhere the command has its own word for a value, write autotune's in the braces, "
        "and give --map {2}:{3}=WORD for each value.",
        placeholder.text, error.what(), knob, row->choices.front()));
  }
}

void SettleProduct(const Placeholder& placeholder, const Config& given, Config& config) {
  const int64_t total = std::get<int64_t>(ParseKnobValue(knob::kBatchSize, *placeholder.today)) *
                        (placeholder.per_node ? Count(config, knob::kNodes) : 1);
  Placeholder undivided = placeholder;
  undivided.per_node = false;
  const auto is_open = [&](const std::string& knob) { return !config.contains(knob); };
  const auto is_given = [&](const std::string& knob) { return given.contains(knob); };
  const auto open = std::ranges::find_if(placeholder.knobs, is_open);
  const int64_t others = std::max<int64_t>(1, undivided.Product(config));
  if (open == placeholder.knobs.end()) {
    if (others == total || std::ranges::any_of(placeholder.knobs, is_given)) return;
    throw InputError(fmt::format("the other defaults make {} of {}", others, placeholder.text));
  }
  if (total % others != 0) {
    throw InputError(fmt::format("{} is not a multiple of its other factors, which make {}",
                                 placeholder.text, others));
  }
  config[*open] = total / others;
}

}  // namespace

std::vector<Placeholder> UserCommand::Placeholders() const {
  Words texts = arguments;
  for (const auto& [name, value] : environment) texts.push_back(value);
  std::vector<Placeholder> found;
  for (const std::string& text : texts) {
    for (const Piece& piece : ParsePlaceholders(text, own_knobs)) {
      if (piece.placeholder) found.push_back(*piece.placeholder);
    }
  }
  return found;
}

bool UserCommand::Mentions(KnobName knob) const {
  return std::ranges::any_of(Placeholders(), [&](const Placeholder& placeholder) {
    // In {global_batch}, the other two knobs only say what the batch is a share of.
    const bool is_global = CanonicalName(placeholder.text).starts_with("{global_batch");
    return std::ranges::count(placeholder.knobs, knob.view()) > 0 &&
           (!is_global || knob == knob::kBatchSize);
  });
}

Words UserCommand::KnownKnobs() const {
  Words knobs = ReservedKnobNames();
  knobs.insert(knobs.end(), own_knobs.begin(), own_knobs.end());
  return knobs;
}

std::optional<int64_t> UserCommand::NodesToday() const {
  for (const Placeholder& placeholder : Placeholders()) {
    if (placeholder.today && !placeholder.is_product() &&
        placeholder.knobs == Words{knob::kNodes}) {
      return std::get<int64_t>(ParseKnobValue(knob::kNodes, *placeholder.today));
    }
  }
  return std::nullopt;
}

bool UserCommand::Takes(KnobName knob) const {
  const Knob* row = FindKnob(knob);
  return (row != nullptr && row->is_environment) ||
         (knob == knob::kReplicas && replicas_choose_gpus) || routes.contains(knob) ||
         Mentions(knob);
}

Command Instantiate(const UserCommand& command, const Config& config, const std::vector<Gpu>& gpus,
                    const Scratch& scratch) {
  Command made{.directory = command.directory};
  for (const std::string& argument : command.arguments) {
    const Words words = Expand(command, argument, config, scratch);
    made.arguments.insert(made.arguments.end(), words.begin(), words.end());
  }
  if (made.arguments.empty()) throw InputError("the command is empty with " + ToString(config));
  for (const auto& [name, value] : command.environment) {
    made.environment[name] =
        fmt::format("{}", fmt::join(Expand(command, value, config, scratch), " "));
  }
  ApplyRoutes(command.routes, config, made);
  if (config != command.today) {
    if (config.contains(knob::kThreads)) {
      made.environment.merge(ThreadEnvironment(Count(config, knob::kThreads)));
      if (command.has_other_threads)
        made.environment.merge(OtherThreadEnvironment(Count(config, knob::kThreads)));
    }
    if (Text(config, knob::kAllocator) != Text(command.today, knob::kAllocator)) {
      made.environment.merge(AllocatorEnvironment(Text(config, knob::kAllocator)));
    }
  }
  if (!gpus.empty()) {
    const size_t count =
        command.replicas_choose_gpus ? PerNode(DevicesUsed(config), config) : gpus.size();
    made.environment.merge(GpuEnvironment(gpus, count));
  }
  return made;
}

Config DefaultsOf(const UserCommand& command, Config known) {
  const Config given = known;
  const std::vector<Placeholder> placeholders = command.Placeholders();
  for (const Placeholder& placeholder : placeholders) {
    if (!placeholder.today || placeholder.knobs.empty() || placeholder.is_product()) continue;
    const std::string& knob = placeholder.knobs.front();
    const Value value = DefaultOf(placeholder);
    if (known.try_emplace(knob, value).first->second != value && !given.contains(knob)) {
      throw InputError(
          fmt::format("{} has two defaults, {} and {}", knob, Text(known, knob), ToString(value)));
    }
  }
  // The shortest first: {accumulation*replicas=8} settles a factor of {global_batch=256}.
  for (size_t factors = 1; factors <= KnobTable().size(); ++factors) {
    for (const Placeholder& placeholder : placeholders) {
      if (placeholder.today && placeholder.is_product() && placeholder.knobs.size() == factors) {
        SettleProduct(placeholder, given, known);
      }
    }
  }
  return known;
}

}  // namespace autotune
