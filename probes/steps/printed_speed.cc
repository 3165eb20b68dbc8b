#include "probes/steps/printed_speed.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <regex>
#include <vector>

#include "base/shell_words.h"
#include "base/strings.h"

namespace autotune {
namespace {

struct SpeedForm {
  std::string words;  // A pattern, with no group.
  std::string unit;
  bool may_follow = true;  // The words may stand after the number, as well as before it.
};

// A rate of samples comes first, since it needs no count of them.
const std::vector<SpeedForm>& SpeedForms() {
  static const std::string kPer = "(?: ?/ ?|[ _]per[ _])";
  static const std::string kSecond = "s(?:ec(?:ond)?s?)?";
  static const std::string kStep = "(?:step|it(?:er(?:ation)?)?|batch|update)";
  static const std::vector<SpeedForm> kForms{
      {"(?:sample|image|img|example|ex|sentence|seq(?:uence)?|frame|token|tok|word)s?" + kPer +
           kSecond,
       "samples/s"},
      {"[fiw]ps", "samples/s"},
      {"throughput", "samples/s", false},
      {kStep + "e?s?" + kPer + kSecond, "steps/s"},
      {"ms" + kPer + kStep, "ms/step"},
      {"(?:u|µ)s" + kPer + kStep, "us/step"},
      {kSecond + kPer + kStep, "s/step"}};
  return kForms;
}

constexpr const char* kNumber = R"(\d[\d,]*(?:\.\d+)?)";
constexpr const char* kNumberGroup = "([0-9][0-9,.]*)";

std::regex AnyCase(const std::string& pattern) { return std::regex(pattern, std::regex::icase); }

// As in "step time: 0.12 s" and "time 123.4ms".
std::optional<MetricOffer> OfferForTime(const std::string& line) {
  static const std::regex kTime = AnyCase(
      fmt::format(R"(\b((?:(?:step|iter|batch)[ _])?time|dt)([:= ]+){} ?(ms|s|sec)\b)", kNumber));
  std::smatch match;
  if (!std::regex_search(line, match, kTime)) return std::nullopt;
  // A bare time in seconds is as often that of the whole run so far.
  if (Lower(match.str(1)) == "time" && match.str(3) != "ms") return std::nullopt;
  return MetricOffer{fmt::format("{}[:= ]+{} ?{}", match.str(1), kNumberGroup, match.str(3)),
                     match.str(3) == "ms" ? "ms/step" : "s/step"};
}

}  // namespace

std::optional<MetricOffer> OfferMetricFor(const std::string& line) {
  static const std::vector<std::array<std::regex, 3>> kPatterns = [] {
    std::vector<std::array<std::regex, 3>> patterns;
    for (const SpeedForm& form : SpeedForms()) {
      patterns.push_back(
          {AnyCase(fmt::format(R"((?:^|[^a-z])({})["']? ?[:=] *{})", form.words, kNumber)),
           AnyCase(fmt::format(R"({} ?({})\b)", kNumber, form.words)),
           AnyCase(fmt::format(R"((?:^|[^a-z])({}) +{})", form.words, kNumber))});
    }
    return patterns;
  }();
  for (size_t i = 0; i < kPatterns.size(); ++i) {
    const auto& [with_colon, after, before] = kPatterns[i];
    const SpeedForm& form = SpeedForms()[i];
    // In "step 12 images/s 340" the words stand between two numbers.
    static const std::regex kCounter = AnyCase(R"((?:step|iter\w*|epoch|batch|loss)\W*$)");
    std::smatch match;
    const bool has_colon = std::regex_search(line, match, with_colon);
    if (!has_colon && form.may_follow && std::regex_search(line, match, after) &&
        !(std::regex_search(match.prefix().str(), kCounter) && std::regex_search(line, before))) {
      return MetricOffer{fmt::format("{} ?{}", kNumberGroup, match.str(1)), form.unit};
    }
    if (has_colon || std::regex_search(line, match, before))
      return MetricOffer{fmt::format(R"({}\W+{})", match.str(1), kNumberGroup), form.unit};
  }
  return OfferForTime(line);
}

void PrintedSpeed::Lines::Add(double now) {
  if (count++ == 0) first = now;
  last = now;
}

bool PrintedSpeed::Lines::HaveLasted(double seconds) const {
  return count >= 2 && last - first >= seconds;
}

void PrintedSpeed::Read(std::string_view output, double now) {
  constexpr size_t kLongestLine = 500;  // std::regex takes stack for each character.
  constexpr size_t kMostLines = 20;
  static const std::regex kOtherWork = AnyCase(
      R"(\b(?:eval|val(?:id\w*)?\b|test|infer|predict|extract|tokeniz|cach|download|load|prepar|)"
      R"(prepro|map\b|filter|generating|resolving|fetching))");
  static const std::regex kTraining =
      AnyCase(R"(loss|step|epoch|iter|batch|train|throughput|(?:sample|image|img|token)s?\W)");
  const std::vector<std::string> lines = Split(ReplaceAll(output, "\r", "\n"), '\n');
  for (size_t i = lines.size() - std::min(lines.size(), kMostLines); i < lines.size(); ++i) {
    const std::string line = WithoutColors(lines[i]).substr(0, kLongestLine);
    const std::optional<MetricOffer> offer = OfferMetricFor(line);
    if (!offer) continue;
    const bool is_training =
        std::regex_search(line, kTraining) && !std::regex_search(line, kOtherWork);
    if (is_training || of_training_.count == 0) offer_ = offer;
    if (is_training) of_training_.Add(now);
    if (is_training && Lower(line).find("loss") != std::string::npos) with_loss_.Add(now);
  }
}

std::string PrintedSpeed::Advice() const {
  if (!offer_) return "";
  std::vector<std::string> flags{"--metric", offer_->pattern};
  if (offer_->unit != "samples/s") flags.insert(flags.end(), {"--metric-unit", offer_->unit});
  return "It prints a speed of its own. To time it by that, put this before the --:\n    " +
         ShellWords(flags);
}

bool PrintedSpeed::SeemsToTrain() const {
  constexpr double kSeconds = 2;
  return of_training_.HaveLasted(kSeconds);
}

bool PrintedSpeed::SurelyTrains(bool has_framework) const {
  constexpr double kSeconds = 3;
  constexpr double kSecondsWithFramework = 15;
  return has_framework ? with_loss_.HaveLasted(kSecondsWithFramework)
                       : of_training_.HaveLasted(kSeconds);
}

}  // namespace autotune
