#include "tuner/formats/tuned_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/names.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "search/domain/knobs.h"
#include "tuner/formats/command_record.h"
#include "tuner/formats/documents.h"
#include "tuner/formats/tuned_keys.h"
#include "tuner/formats/yaml.h"

namespace autotune {
namespace {

// An edited config: known knobs only, with values that they can have.
Config EditedConfig(const Json& json, const Config& best) {
  Config config = best;
  for (const auto& [knob, value] : ConfigFromJson(json)) {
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
  return ConfigFromJson(document.at("best").at("config"));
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

TunedFile TunedFileOf(const Json& document) {
  const Config best = BestConfig(document);
  TunedFile file{document, best, MeasurementFromJson(document["best"])};
  if (document.contains("config")) file.config = EditedConfig(document["config"], best);
  if (!document.at("hardware").is_object() || !document.at("workload").is_object()) {
    throw InputError("`hardware` and `workload` must be mappings");
  }
  if (document["workload"].contains("command"))
    file.command = CommandFromJson(document["workload"]);
  for (const auto& [knob, value] : Difference(file.config, best)) {
    if (!file.command || file.command->Takes(knob)) continue;
    throw InputError(
        fmt::format("{0} was edited, but the command has no {{{0}}} to take it", knob));
  }
  for (const char* key : {"probes", "confirmation"}) {
    for (const Json& run : document.value(key, Json::array())) {
      file.runs.push_back(MeasurementFromJson(run));
      if (KnobsInOrder(file.runs.back().config) != KnobsInOrder(best)) {
        throw InputError("a probe has other knobs than the best config");
      }
    }
  }
  if (!document.value("confirmed", false)) {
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

Recommendation RecommendationOf(const TunedFile& file) {
  const Json& document = file.document;
  const auto result_at = [&](const char* key) -> std::optional<Measurement> {
    if (document.value(key, Json()).is_null()) return std::nullopt;
    return MeasurementFromJson(document[key]);
  };
  const auto probes_end = file.runs.begin() + std::ssize(document.value("probes", Json::array()));
  Recommendation result{
      .best = file.best,
      .baseline = result_at("baseline"),
      .confirmed = document.value("confirmed", false),
      .best_unchanged = result_at("best_unchanged"),
      .probes = {file.runs.begin(), probes_end},
      .confirmation_runs = {probes_end, file.runs.end()},
      .stopped = ParseStopped(document.value("stopped", "")).value_or(Stopped::kInterrupted)};
  if (!result.best->ok() ||
      std::ranges::count(result.probes, result.best->config, &Measurement::config) == 0) {
    throw InputError("its best config is not among the probes that ran");
  }
  if (result.best_unchanged)
    result.best_unchanged_confirmed = document["best_unchanged"].value("confirmed", false);
  if (const Json speedup = document.value("speedup", Json()); !speedup.is_null()) {
    result.speedup = Speedup{speedup.at("ratio").get<double>()};
    if (speedup.contains("interval"))
      result.speedup->interval = Interval{speedup["interval"].at(0), speedup["interval"].at(1)};
  }
  return result;
}

std::string FormatTunedFile(const Json& document, const std::string& headline) {
  Json ordered = {{"format", kFormat}, {"config", document.at("best").at("config")}};
  ordered.update(Json::parse(Dump(document)));  // Through text, which mends broken UTF-8.
  return JsonToYaml(
      ordered,
      {{"format", "Tuned by autotune. " + headline},
       {"config", "The settings to train with. You may edit them; the rest is the record."},
       {"workload", "What was tuned, and where."},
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
    if (place.empty()) EditedConfig({{key, value}}, best);
  };
  for (const auto& entry : root) {
    if (CanonicalName(entry.first.Scalar()) == "config")
      YamlToJson(entry.second, path.string(), try_edit);
  }
  return WithFileName(path, [&] { return TunedFileOf(document); });
}

}  // namespace autotune
