#include "tuner/reporting/html/charts.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/analysis/forecast.h"
#include "search/analysis/node_costs.h"
#include "search/domain/choices.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/value.h"
#include "tuner/reporting/html/html.h"
#include "tuner/reporting/html/plot.h"

namespace autotune {
namespace {

using ProbeValue = std::function<std::optional<double>(const Measurement&)>;

std::string Absent(const std::string& why) { return Paragraph(why, R"(class="note")"); }

double XOf(const Config& config, const std::string& knob) {
  return static_cast<double>(Count(config, knob));
}

void AddEstimates(const Curve& curve,
                  const std::function<std::optional<Estimate>(const Prediction&)>& estimate_of,
                  double unit, Plot& plot) {
  Plot::Series band{Plot::kBand, "band", "90% band"};
  Plot::Series line{Plot::kLine, "fit", "surrogate"};
  for (const Prediction& point : curve.points) {
    const std::optional<Estimate> estimate = estimate_of(point);
    if (!estimate) return;
    const double x = XOf(point.config, curve.knob);
    line.points.push_back({x, estimate->value / unit});
    band.points.insert(band.points.begin(), {x, estimate->interval.high / unit});
    band.points.push_back({x, estimate->interval.low / unit});
  }
  plot.series.insert(plot.series.end(), {band, line});
}

void AddProbes(const Recommendation& result, const std::optional<Curve>& curve,
               const ProbeValue& value_of, double unit, std::string (*format)(double), Plot& plot) {
  Plot::Series others{Plot::kDots, "other", "other settings"};
  Plot::Series alike{Plot::kDots, "probe", "probes"};
  Plot::Series failed{Plot::kDots, "failed", "out of memory"};
  Plot::Series baseline{Plot::kDots, "baseline", "baseline"};
  Plot::Series best{Plot::kDots, "winner", "best"};
  for (const Measurement& probe : result.Figures()) {
    const std::optional<double> value = value_of(probe);
    if (!value || Count(probe.config, plot.x_label) < 0) continue;
    Plot::Series* series = !curve || curve->PassesThrough(probe.config) ? &alike : &others;
    if (result.baseline && probe.config == result.baseline->config) series = &baseline;
    if (probe.config == result.best->config) series = &best;
    if (!probe.ok()) series = &failed;
    series->points.push_back({XOf(probe.config, plot.x_label), *value / unit,
                              format(*value) + " with " + ToString(probe.config)});
  }
  plot.series.insert(plot.series.end(), {others, alike, failed, baseline, best});
}

std::string NodesTable(const std::vector<NodeCost>& rows) {
  std::vector<HtmlRow> table{{{"nodes", "samples/s", "efficiency", "device-hours a million"}}};
  for (const NodeCost& row : rows) {
    table.push_back(
        {{std::to_string(row.nodes()), FormatNumber(row.samples_per_second),
          fmt::format("{:.0f}%", 100 * row.efficiency), FormatNumber(row.device_hours)}});
  }
  return rows.empty() ? "" : HtmlTable(table);
}

std::string PhaseBar(const char* name, const Measurement& run, double slowest_rate) {
  std::string bar;
  std::string shares;
  for (const MeasurementField& phase : kPhaseFields) {
    const std::optional<double>& seconds = run.*phase.member;
    if (!seconds) continue;
    const double percent = 100 * std::clamp(*seconds / run.step_seconds, 0.0, 1.0);
    bar += Element("span", "",
                   fmt::format(R"(class="{}" style="width:{:.2f}%")", phase.stem(),
                               percent * slowest_rate / run.samples_per_second));
    shares += Element("li", fmt::format("{} {:.0f}%", phase.stem(), percent),
                      fmt::format(R"(class="{}")", phase.stem()));
  }
  return Element("h3", fmt::format("{}: {} a sample, {} a step", name,
                                   FormatSeconds(1 / run.samples_per_second),
                                   FormatSeconds(run.step_seconds))) +
         Element("div", bar, R"(class="bar")") + Element("ul", shares, R"(class="legend")") + '\n';
}

}  // namespace

std::string ThroughputChart(const Recommendation& result, const std::optional<Curve>& curve) {
  Plot plot{curve ? curve->knob : knob::kBatchSize.str(), "samples/s"};
  if (!result.best->config.contains(plot.x_label))
    return Absent("Neither the batch size nor another count was varied.");
  if (curve) AddEstimates(*curve, &Prediction::SamplesPerSecond, 1, plot);
  AddProbes(
      result, curve,
      [](const Measurement& probe) {
        return probe.ok() ? std::optional(probe.samples_per_second) : std::nullopt;
      },
      1, FormatNumber, plot);
  if (!curve) return Draw(plot) + Absent("Only one batch size ran, so there is no curve.");
  return Draw(plot) +
         Absent(
             std::string("The curve has all else as in the best") +
             (curve->holds_global_batch ? ", and keeps its global batch by accumulation." : "."));
}

std::string MemoryChart(const Recommendation& result, const std::optional<Curve>& curve,
                        std::optional<double> limit_bytes) {
  constexpr double kGiB = 1 << 30;
  constexpr double kFarOff = 5;  // A limit so far above would flatten all else.
  const std::optional<double> peak = result.best->memory_bytes;
  if (!peak) return Absent("Memory was not measured.");
  std::string html;
  Plot plot{curve ? curve->knob : knob::kBatchSize.str(), "peak GiB"};
  if (result.best->config.contains(plot.x_label)) {
    if (curve) AddEstimates(*curve, &Prediction::memory_bytes, kGiB, plot);
    AddProbes(
        result, curve,
        [](const Measurement& probe) {
          return probe.ok() || probe.status == Status::kOutOfMemory ? probe.memory_bytes
                                                                    : std::nullopt;
        },
        kGiB, FormatBytes, plot);
    if (limit_bytes && *limit_bytes < kFarOff * *peak && result.probes.size() > 1) {
      const auto [least, most] = std::ranges::minmax(
          result.probes, {},
          [&](const Measurement& probe) { return XOf(probe.config, plot.x_label); });
      plot.series.push_back({Plot::kLine,
                             "limit",
                             "limit",
                             {{std::max(0.0, XOf(least.config, plot.x_label)), *limit_bytes / kGiB},
                              {XOf(most.config, plot.x_label), *limit_bytes / kGiB}}});
    }
    html = Draw(plot);
  }
  if (!limit_bytes)
    return html + Absent("The best peaks at " + FormatBytes(*peak) + ". There was no limit.");
  const double percent = 100 * *peak / *limit_bytes;
  return html +
         Element(
             "div",
             Element("span", "", fmt::format(R"(class="compute" style="width:{:.2f}%")", percent)),
             R"(class="bar gauge")") +
         Absent(fmt::format("The best peaks at {}: {:.0f}% of the limit of {}.", FormatBytes(*peak),
                            percent, FormatBytes(*limit_bytes)));
}

std::string ScalingChart(const Scaling& scaling) {
  Plot plot{"replicas", "speedup", {{Plot::kLine, "ideal", "ideal"}}};
  Plot::Series measured{Plot::kDots, "probe", "measured"};
  Plot::Series estimated{Plot::kDots, "other", "estimated"};
  double most = 0;
  for (const auto& [style, label, rows] : {std::tuple{"weak", "same batch on each", &scaling.weak},
                                           {"strong", "same global batch", &scaling.strong}}) {
    Plot::Series line{Plot::kLine, style, label};
    for (const ScalingRow& row : *rows) {
      const Plot::Point point{
          static_cast<double>(row.replicas()), row.speedup,
          fmt::format("{}: {} samples/s", label, FormatNumber(row.samples_per_second))};
      line.points.push_back(point);
      (row.measured ? measured : estimated).points.push_back(point);
      most = std::max(most, point.x);
    }
    plot.series.push_back(line);
  }
  const std::string nodes = NodesTable(scaling.nodes);
  if (most == 0)
    return nodes.empty() ? Absent("No config ran on both one replica and several.") : nodes;
  for (const Value& count : RangeOf(1, static_cast<int64_t>(std::min(most, 1e9))).values) {
    plot.series.front().points.push_back({*ToNumber(count), *ToNumber(count)});
  }
  plot.series.insert(plot.series.end(), {estimated, measured});
  return Draw(plot) + nodes;
}

std::string PhasesChart(const Recommendation& result) {
  const Measurement& best = *result.best;
  if (!best.compute_seconds) return Absent("The phases were not timed apart.");
  const std::optional<Measurement>& baseline = result.baseline;
  if (!baseline || !baseline->ok() || baseline->config == best.config)
    return PhaseBar("Best", best, best.samples_per_second);
  const double slowest = std::min(best.samples_per_second, baseline->samples_per_second);
  return PhaseBar("Baseline", *baseline, slowest) + PhaseBar("Best", best, slowest);
}

}  // namespace autotune
