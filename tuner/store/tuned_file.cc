#include "tuner/store/tuned_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "probes/files.h"
#include "search/input_error.h"
#include "search/knobs.h"
#include "search/text.h"
#include "tuner/store/command_record.h"
#include "tuner/store/yaml.h"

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

TunedFile Interpret(const Json& document) {
  if (!document.contains("format") || !document["format"].is_number_integer()) {
    throw InputError("it is not a tuned file, which starts with `format: 1`");
  }
  if (document["format"] > kFormat) {
    throw InputError(fmt::format("it has format {}, and this autotune reads up to {}; upgrade",
                                 document["format"].dump(), kFormat));
  }
  if (document.at("best").is_null()) throw InputError("that tune found no config");
  const Config best = ConfigFromJson(document.at("best").at("config"));
  TunedFile file{document, best};
  for (const auto& [key, value] : document.items()) {
    if (key == "config") {
      file.config = EditedConfig(value, best);
    } else if (best.contains(CanonicalName(key)) || !NearestName(key, {"config"}).empty()) {
      throw InputError(fmt::format("unknown key '{}'; knobs go under `config:`", key));
    }
  }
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

}  // namespace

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
  const std::string text = '\n' + ReadUserFile(path);
  return text.starts_with("\n{") || text.find("\nformat:") != std::string::npos;
}

TunedFile ReadTunedFile(const std::filesystem::path& path) {
  const Json document = YamlToJson(ParseYamlMap(ReadUserFile(path), path.string()), path.string());
  try {
    return Interpret(document);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(fmt::format("{}: the tuned file is damaged:{}", path.string(),
                                 cause.substr(cause.find(']') + 1)));
  }
}

}  // namespace autotune
