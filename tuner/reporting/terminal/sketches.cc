#include "tuner/reporting/terminal/sketches.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/analysis/curve.h"
#include "search/analysis/forecast.h"
#include "search/domain/config.h"
#include "search/domain/measurement.h"
#include "tuner/reporting/terminal/layout.h"

namespace autotune {
namespace {

constexpr double kBarWidth = 48;

size_t Cells(double share) {
  return static_cast<size_t>(std::lround(std::clamp(share, 0.0, 1.0) * kBarWidth));
}

}  // namespace

std::string SketchCurve(const Recommendation& result) {
  constexpr size_t kMostRows = 8;
  const std::vector<Measurement> figures = result.Figures();
  const std::optional<Curve> curve =
      result.best ? CurveThrough(result.best->config, figures, result.baseline) : std::nullopt;
  if (!curve) return "";
  struct Row {
    const Config* config;
    double rate;
    bool measured;
  };
  std::vector<Row> shown;
  const size_t stride = (curve->points.size() + kMostRows - 1) / kMostRows;
  for (size_t i = 0; i < curve->points.size(); ++i) {
    const Prediction& point = curve->points[i];
    if (i % stride != 0 && point.config != result.best->config) continue;
    const auto probe = std::ranges::find(figures, point.config, &Measurement::config);
    const bool measured = probe != figures.end();
    if (measured && !probe->ok()) continue;
    shown.push_back({&point.config,
                     measured ? probe->samples_per_second : point.SamplesPerSecond().value,
                     measured});
  }
  const double highest = std::ranges::max(shown, {}, &Row::rate).rate;
  std::vector<std::vector<std::string>> rows;
  rows.reserve(shown.size());
  for (const auto& [config, rate, measured] : shown) {
    rows.push_back({Text(*config, curve->knob),
                    std::string(Cells(rate / highest), measured ? '#' : '-'), FormatNumber(rate),
                    *config == result.best->config ? "best" : ""});
  }
  return fmt::format("Samples/s by {}, all else as in the best (# measured, - estimated)\n{}\n",
                     curve->knob, Columns(rows, 4));
}

std::string SketchPhases(const Recommendation& result) {
  constexpr std::string_view kMarks = ".#~+";
  if (!result.best || !result.best->compute_seconds) return "";
  std::vector<std::pair<const char*, const Measurement*>> runs{{"best", &*result.best}};
  if (result.baseline && result.baseline->compute_seconds &&
      result.baseline->config != result.best->config) {
    runs.emplace_back("baseline", &*result.baseline);
  }
  const double slowest =
      std::min(runs.front().second->samples_per_second, runs.back().second->samples_per_second);
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, run] : runs) {
    std::string bar;
    double share = 0;
    for (size_t i = 0; i < kPhaseFields.size(); ++i) {
      share += (run->*kPhaseFields[i].member).value_or(0) / run->step_seconds;
      bar.resize(Cells(share * slowest / run->samples_per_second), kMarks[i]);
    }
    rows.push_back({name, bar, FormatSeconds(1 / run->samples_per_second)});
  }
  return "Time for a sample (. input, # compute, ~ sync, + update)\n" + Columns(rows, 3) + '\n';
}

}  // namespace autotune
