#include "tuner/formats/gpu_table.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/fields.h"
#include "base/input_error.h"
#include "base/names.h"
#include "base/read_file.h"
#include "base/strings.h"
#include "base/units.h"
#include "tuner/formats/values.h"
#include "tuner/formats/yaml.h"
#include "tuner/formats/yaml_limits.h"

namespace autotune {
namespace {

constexpr const char* kGpusText =
#include "gpus.inc"
    ;
constexpr const char* kEfficienciesText =
#include "efficiencies.inc"
    ;

std::vector<std::string> WordsOfGpuName(const std::string& name) {
  return Split(ReplaceAll(Slug(name), "_", "-"), '-');
}

std::string Compact(const std::string& name) {
  std::string letters;
  for (const std::string& word : WordsOfGpuName(name)) letters += word;
  return letters;
}

void TidyGpuEntry(const std::string& place, std::string& key, Json& value) {
  if (place.empty()) {
    if (value.is_object() && !Compact(key).empty()) return;
    throw InputError("expected a GPU's name, and below it its figures, indented");
  }
  std::vector<std::string> keys = KeysByPlace<GpuType>().at("");
  std::ranges::replace(keys, std::string("name"), std::string("like"));
  key = ParseChoice("key", key, keys);
  if (key == "aliases" || key == "reported_as") {
    if (!value.is_array()) value = Json::array({value});
  } else if (key != "like" && key != "source") {
    const double number = ParseNumber(AsTyped(value)).value_or(-1);
    const bool may_be_zero = key.ends_with("_tflops") && key != "fp32_tflops";
    const bool is_count = key == "multiprocessors" || key == "per_node";
    if (!(number <= 1e6) || number < (may_be_zero ? 0 : 1e-3) ||
        (is_count && number != std::floor(number))) {
      throw InputError(fmt::format("{} must be a {}number above 0 with no unit, not '{}'", key,
                                   is_count ? "whole " : "", AsTyped(value)));
    }
    value = Number(number);
  }
}

void RequireFigures(const GpuType& gpu) {
  const Json figures = ToJson(gpu);
  for (const auto& [key, value] : figures.items()) {
    if (value == 0) throw InputError(fmt::format("it needs {}, or `like:` another GPU", key));
  }
}

}  // namespace

GpuTable::GpuTable(const std::optional<std::filesystem::path>& file) {
  Add(kGpusText, "configs/gpus.yaml");
  if (file) Add(ReadUserFile(*file, kMostYamlBytes), file->string());
}

void GpuTable::Add(const std::string& text, const std::string& origin) {
  const Json entries = YamlToJson(ParseYamlMap(text, origin), origin, TidyGpuEntry);
  for (const auto& [name, entry] : entries.items()) {
    try {
      GpuType gpu = entry.contains("like") ? Named(AsTyped(entry["like"])) : GpuType();
      gpu.name = Slug(name);
      gpu.aliases.clear();
      gpu.reported_as.clear();
      gpu = ReadFields(entry, gpu);
      RequireFigures(gpu);
      std::erase_if(gpus_, [&](const GpuType& old) { return Compact(old.name) == Compact(name); });
      gpus_.push_back(gpu);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}: {}", origin, name, error.what()));
    }
  }
}

const GpuType& GpuTable::Named(const std::string& name) const {
  std::vector<std::string> known;
  // The user's own come last, and win.
  for (const GpuType& gpu : std::views::reverse(gpus_)) {
    const auto is_it = [&](const std::string& other) { return Compact(other) == Compact(name); };
    if (is_it(gpu.name) || std::ranges::any_of(gpu.aliases, is_it)) return gpu;
    known.insert(known.begin(), gpu.name);
  }
  if (const GpuType* reported = ReportedAs(name)) return *reported;
  const std::string meant = NearestName(Slug(name), known);
  throw InputError(
      fmt::format("unknown GPU '{}'{} `autotune plan --list` has those that are known, "
                  "and --gpu-file adds your own",
                  name, meant.empty() ? "." : "; did you mean '" + meant + "'?"));
}

const GpuType* GpuTable::ReportedAs(const std::string& name) const {
  const auto gpu = std::find_if(gpus_.rbegin(), gpus_.rend(),
                                [&](const GpuType& type) { return IsReportedAs(type, name); });
  return gpu != gpus_.rend() ? &*gpu : nullptr;
}

// A word more, such as Ti or Laptop, makes it another GPU.
bool IsReportedAs(const GpuType& gpu, const std::string& name) {
  const auto telling_words = [](const std::string& text) {
    static const std::set<std::string> kBrands{"nvidia",   "tesla",  "geforce",   "amd",
                                               "instinct", "radeon", "generation"};
    std::vector<std::string> words = WordsOfGpuName(text);
    std::erase_if(words, [](const std::string& word) { return kBrands.contains(word); });
    return words;
  };
  return Compact(gpu.name) == Compact(name) ||
         std::ranges::any_of(gpu.reported_as, [&](const std::string& reported) {
           return telling_words(reported) == telling_words(name);
         });
}

const Calibration& FittedCalibration() {
  static const auto kCalibration = ReadFields<Calibration>(
      YamlToJson(ParseYamlMap(kEfficienciesText, "efficiencies"), "efficiencies"));
  return kCalibration;
}

}  // namespace autotune
