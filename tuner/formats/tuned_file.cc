#include "tuner/formats/tuned_file.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/fields.h"
#include "base/names.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "probes/workloads/command/command_record.h"
#include "search/domain/knobs.h"
#include "search/domain/value.h"
#include "tuner/formats/tuned_keys.h"
#include "tuner/formats/values.h"
#include "tuner/formats/yaml.h"

namespace autotune {
namespace {

// An edited config: known knobs only, with values that they can have.
Config EditedConfig(const Config& edited, const Config& best) {
  Config config = best;
  for (const auto& [knob, value] : edited) {
    if (!best.contains(knob)) throw InputError(UnknownName("knob", knob, KnobsInOrder(best)));
    if (value != best.at(knob)) config[knob] = ParseKnobValue(knob, ToString(value));
  }
  return config;
}

void RequireKnownFormat(const Json& format) {
  if (!format.is_number_integer())
    throw InputError("it is not a tuned file, which starts with `format: 1`");
  if (format > kFormat) {
    throw InputError(fmt::format("it has format {}, and this autotune reads up to {}; upgrade",
                                 format.dump(), kFormat));
  }
}

Config BestConfig(const Json& document) {
  if (document.at("best").is_null()) throw InputError("that tune found no config");
  return ReadFields<Config>(document.at("best").at("config"));
}

// Before anything else is read, as a newer file may have any keys.
Json FormatOf(const YAML::Node& root) {
  for (const auto& entry : root) {
    if (CanonicalName(entry.first.Scalar()) == "format")
      return ToJson(ParseValue(entry.second.Scalar()));
  }
  return nullptr;
}

}  // namespace

TunedFile TunedFileOf(const TuneRecord& record) {
  const Config& best = record.best->config;
  TunedFile file{record, EditedConfig(record.config.value_or(best), best), *record.best};
  if (!record.workload.command.arguments.empty()) file.command = CommandOf(record.workload.command);
  for (const auto& [knob, route] : record.bindings) {
    if (file.command && route.is_found()) file.command->routes[knob] = route;
  }
  for (const auto& [knob, value] : Difference(file.config, best)) {
    if (!file.command || file.command->Takes(knob)) continue;
    throw InputError(
        fmt::format("{0} was edited, but the command has no {{{0}}} to take it", knob));
  }
  file.runs.assign(record.probes.begin(), record.probes.end());
  file.runs.insert(file.runs.end(), record.confirmation.begin(), record.confirmation.end());
  for (const Measurement& run : file.runs) {
    if (KnobsInOrder(run.config) != KnobsInOrder(best)) {
      throw InputError("a probe has other knobs than the best config");
    }
  }

  if (record.estimate) {
    file.warnings.push_back(
        {"estimate", fmt::format("The tuned file is an estimate for the {}, and nothing in it was "
                                 "measured.",
                                 record.estimate->type.name)});
  } else if (!record.confirmed &&
             !(record.baseline && record.baseline->config == best && !record.bindings.empty())) {
    file.warnings.push_back({"unconfirmed", "The tuned file's config was never confirmed."});
  }
  if (file.config != best) {
    file.warnings.push_back(
        {"config_edited", fmt::format("The tuned file's config was edited to {}, so the file's "
                                      "figures are of another config.",
                                      ToString(Difference(file.config, best)))});
  }
  return file;
}

void AcceptOffer(const std::set<Changes>& allowed, TunedFile& file) {
  const auto is_allowed = [&](const std::string& change) {
    return std::ranges::any_of(allowed, [&](Changes kind) { return ToString(kind) == change; });
  };
  const auto offer = std::ranges::find_if(file.record.offers, [&](const Offer& candidate) {
    return std::ranges::all_of(candidate.changes, is_allowed);
  });
  if (offer == file.record.offers.end()) {
    file.warnings.push_back(
        {"no_offer", "The tuned file has no offer that --allow accepts, so its config stands."});
    return;
  }
  file.config = With(file.config, Difference(offer->result.config, file.best.config));
  file.best = offer->result;
  if (!offer->speedup.interval)
    file.warnings.push_back({"unconfirmed", "The offer was timed only once."});
}

Recommendation RecommendationOf(const TunedFile& file) {
  const TuneRecord& record = file.record;
  if (!file.best.ok() ||
      std::ranges::count(record.probes, file.best.config, &Measurement::config) == 0) {
    throw InputError("its best config is not among the probes that ran");
  }
  return {.best = file.best,
          .baseline = record.baseline,
          .speedup = record.speedup,
          .confirmed = record.confirmed,
          .best_unchanged = record.best_unchanged,
          .best_unchanged_confirmed =
              record.best_unchanged && record.best_unchanged->confirmed.value_or(false),
          .probes = {record.probes.begin(), record.probes.end()},
          .confirmation_runs = {record.confirmation.begin(), record.confirmation.end()},
          .stopped = record.stopped};
}

std::string FormatTunedFile(TuneRecord record, const std::string& headline) {
  record.config = record.best->config;
  // The way through text mends broken UTF-8.
  return JsonToYaml(
      Json::parse(Dump(ToJson(record))),
      {{"format", (record.estimate ? "Estimated by autotune plan, and not measured. "
                                   : "Tuned by autotune. ") +
                      headline},
       {"estimate", "The plan. `autotune check` tests it on the real host."},
       {"config",
        "The settings to train with. You may edit these. All below them is a record of the tune."},
       {"workload", "What was tuned, and where."},
       {"bindings", "How each knob reaches the command."},
       {"offers", "Faster still, but they change the training. `run --allow` accepts them."},
       {"best", "Times are in seconds for an optimizer step; intervals are 95%."},
       {"probes", "Every config that the search tried."},
       {"confirmation", "The finalists and the baseline, timed again in turns."}});
}

bool IsTunedFile(const std::filesystem::path& path) {
  const std::string extension = Lower(path.extension().string());
  if (extension == ".yaml" || extension == ".yml" || extension == ".json") return true;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;  // A pipe is read only once.
  const std::string text = '\n' + ReadUserFile(path, kMostFileBytes);
  return text.starts_with("\n{") || text.find("\nformat:") != std::string::npos;
}

TunedFile ReadTunedFile(const std::filesystem::path& path) {
  const YAML::Node root = ReadYamlMap(path);
  WithFileName(path, [&] { RequireKnownFormat(FormatOf(root)); });
  const Json document = YamlToJson(root, path.string(), TidyTunedEntry);
  const Config best = WithFileName(path, [&] { return BestConfig(document); });
  // The part that people edit is read once more, for the line of a mistake.
  const auto try_edit = [&](const std::string& place, const std::string& key, const Json& value) {
    if (place.empty()) EditedConfig(ReadFields<Config>(Json{{key, value}}), best);
  };
  for (const auto& entry : root) {
    if (CanonicalName(entry.first.Scalar()) == "config")
      YamlToJson(entry.second, path.string(), try_edit);
  }
  return WithFileName(path, [&] { return TunedFileOf(ReadFields<TuneRecord>(document)); });
}

}  // namespace autotune
