#include "tuner/reporting/terminal/forecast_text.h"

#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/domain/knobs.h"
#include "search/space/space.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/results_text.h"

namespace autotune {
namespace {

std::string Remarks(const Prediction& prediction) {
  std::vector<std::string> remarks;
  if (!prediction.unanswerable.empty()) remarks.emplace_back("a guess: see the findings");
  if (!prediction.extrapolated.empty()) {
    remarks.push_back(fmt::format("extrapolated in {}", fmt::join(prediction.extrapolated, ", ")));
  }
  if (prediction.chance_ok && *prediction.chance_ok < 0.75) {
    remarks.push_back(fmt::format("{:.0f}% likely to fail", 100 * (1 - *prediction.chance_ok)));
  }
  return fmt::format("{}", fmt::join(remarks, "; "));
}

}  // namespace

std::string DescribePredictions(const std::vector<Prediction>& predictions, const RunLength& run) {
  Space space;
  for (const Prediction& prediction : predictions) space.Add(prediction.config);
  const std::vector<std::string> knobs =
      predictions.size() > 1 ? VaryingKnobs(space) : std::vector<std::string>();
  Config same = predictions.front().config;
  for (const std::string& knob : knobs) same.erase(knob);

  std::vector<std::vector<std::string>> rows{knobs};
  for (const Prediction& prediction : predictions) {
    std::vector<std::string> row;
    row.reserve(knobs.size());
    for (const std::string& knob : knobs) row.push_back(Text(prediction.config, knob));
    const auto add = [&](const char* heading, const std::optional<Estimate>& estimate,
                         std::string (*format)(double)) {
      if (!estimate) return;
      if (rows.size() == 1) rows[0].emplace_back(heading);
      row.push_back(WithInterval(estimate->value, estimate->interval, format));
    };
    add("samples/s", prediction.SamplesPerSecond(), FormatNumber);
    add("step", prediction.step_seconds, FormatSeconds);
    add("memory", prediction.memory_bytes, FormatBytes);
    add("whole run", run.Seconds(prediction), FormatSeconds);
    row.push_back(Remarks(prediction));
    rows.push_back(row);
  }
  return Wrap("Predictions with 90% intervals" + (same.empty() ? "" : ", at " + ToString(same)),
              2) +
         Columns(rows, rows.back().size());
}

std::string DescribeTerms(const Terms& terms) {
  const char* const one_batch = "not known: the data have one batch size";
  std::vector<std::vector<std::string>> rows{
      {"fixed cost", terms.fixed_seconds
                         ? FormatSeconds(*terms.fixed_seconds) + " a step, however small the batch"
                         : one_batch},
      {"cost per sample",
       terms.sample_seconds ? FormatSeconds(*terms.sample_seconds) + " on a replica" : one_batch},
      {"sync cost", terms.sync_seconds == 0 ? "too small to show in these data"
                    : terms.sync_seconds
                        ? fmt::format("{} a step on {}", FormatSeconds(*terms.sync_seconds),
                                      Plural(terms.sync_replicas, "replica"))
                        : "not known: the data do not compare counts of replicas"},
      {"knee", terms.knee ? fmt::format("batch_size={}: larger batches gain under 10%", *terms.knee)
               : terms.still_rising ? "beyond the data: the largest batch is still the fastest"
                                    : one_batch}};
  return Wrap("The fit, around " + ToString(terms.at), 2) + Columns(rows, 2);
}

}  // namespace autotune
