#include "tuner/reporting/terminal/plan_text.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/humanize.h"
#include "search/domain/knobs.h"
#include "search/domain/parallelism.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/results_text.h"

namespace autotune {
namespace {

using Cell = std::function<std::string(const ConfigEstimate&)>;

// A figure that grows with the step's time, with the interval that follows from the step's.
std::string LikeStep(const std::optional<double>& value, const ConfigEstimate& estimate,
                     std::string (*format)(double)) {
  if (!value) return "";
  const double factor = *value / estimate.step_seconds;
  const auto [low, high] = estimate.step_interval;
  return WithInterval(*value, Interval{factor * low, factor * high}, format);
}

std::string RateText(const ConfigEstimate& estimate) {
  const double samples = estimate.samples_per_second * estimate.step_seconds;
  const auto [low, high] = estimate.step_interval;
  return WithInterval(estimate.samples_per_second, Interval{samples / high, samples / low},
                      FormatNumber);
}

std::string FitText(const ConfigEstimate& estimate) {
  constexpr double kSure = 0.995;
  const bool is_close = estimate.chance_ok < kSure && estimate.chance_ok > 1 - kSure;
  return fmt::format("{}{}", estimate.fits ? "yes" : "no",
                     is_close ? fmt::format(" ({:.0f}% chance)", 100 * estimate.chance_ok) : "");
}

std::string SpeedOf(const ConfigEstimate& estimate) {
  std::string text = fmt::format("about {} samples/s", FormatNumber(estimate.samples_per_second));
  if (estimate.run_seconds) text += ", or " + FormatSeconds(*estimate.run_seconds) + " for the run";
  if (estimate.cost) text += " at a cost of " + FormatNumber(*estimate.cost);
  return text;
}

std::string ChangesFrom(const GpuPlan& plan, const ConfigEstimate& estimate) {
  return ToString(Difference(estimate.config, plan.baseline.config));
}

void AddMemoryRows(const std::function<void(const std::string&, const Cell&)>& add) {
  add("memory needed", [](const ConfigEstimate& each) {
    return WithInterval(each.memory_bytes, each.memory_interval, FormatBytes);
  });
  for (const auto& [part, label] : {std::pair{role::kWeights, "weights"},
                                    {role::kGradients, "gradients"},
                                    {role::kOptimizer, "optimizer's state"},
                                    {role::kUpdate, "update's temporaries"},
                                    {role::kCasts, "autocast's weights"},
                                    {role::kActivations, "activations and data"},
                                    {kCollectivesRole, "collectives' buffers"},
                                    {"slack", "allocator's slack"},
                                    {"context", "context"}}) {
    add(std::string("  ") + label, [name = part](const ConfigEstimate& each) {
      const double bytes = each.memory_parts.contains(name) ? each.memory_parts.at(name) : 0;
      return bytes > each.memory_bytes / 1000 ? FormatBytes(bytes) : "";
    });
  }
}

}  // namespace

std::string GpusOf(const GpuPlan& plan) {
  return fmt::format("{} x {}", plan.gpus, plan.type.name);
}

std::string PlanHeadline(const GpuPlan& plan) {
  const ConfigEstimate& given = plan.baseline;
  std::string text =
      fmt::format("On {} it {}, with about {} of {}", GpusOf(plan),
                  given.fits ? "should fit as given" : "should not fit as given",
                  FormatBytes(given.memory_bytes), FormatBytes(plan.type.memory_bytes()));
  text += given.fits ? ", and reach " + SpeedOf(given) + '.' : ".";
  if (plan.best && plan.best->config != given.config)
    return text +
           fmt::format(" The best is {}: {}.", ChangesFrom(plan, *plan.best), SpeedOf(*plan.best));
  if (plan.best) return text;
  std::vector<std::string> changes;
  changes.reserve(plan.would_fit.size());
  for (const ConfigEstimate& estimate : plan.would_fit)
    changes.push_back(ChangesFrom(plan, estimate));
  return text + (changes.empty() ? " No change that autotune knows would make it fit."
                                 : fmt::format(" The least change that fits is {}.",
                                               fmt::join(changes, ", or else ")));
}

PlanRows RowsOfPlan(const GpuPlan& plan) {
  PlanRows rows{{"", "as given"}};
  std::vector<const ConfigEstimate*> columns{&plan.baseline};
  if (plan.best && plan.best->config != plan.baseline.config) {
    rows[0].emplace_back("best");
    columns.push_back(&*plan.best);
  }
  for (const ConfigEstimate& estimate : plan.would_fit) {
    rows[0].emplace_back("would fit");
    columns.push_back(&estimate);
  }
  const auto add = [&](const std::string& label, const Cell& cell) {
    std::vector<std::string> row{label};
    for (const ConfigEstimate* column : columns) row.push_back(cell(*column));
    if (std::ranges::count(row, "") < std::ssize(columns)) rows.push_back(row);
  };
  // A speed would mislead where the config cannot run.
  const auto add_if_fits = [&](const std::string& label, const Cell& cell) {
    add(label, [&](const ConfigEstimate& each) { return each.fits ? cell(each) : ""; });
  };
  for (const std::string& knob : KnobsInOrder(plan.baseline.config))
    add(knob, [&](const ConfigEstimate& each) { return Text(each.config, knob); });
  add("global batch", [](const auto& each) { return std::to_string(GlobalBatch(each.config)); });
  add("fits", FitText);
  AddMemoryRows(add);
  add_if_fits("samples/s", RateText);
  add_if_fits("step",
              [](const auto& each) { return LikeStep(each.step_seconds, each, FormatSeconds); });
  for (const auto& [part, label] : {std::pair{&StepTime::compute_seconds, "  compute"},
                                    {&StepTime::launch_seconds, "  waiting for the host"},
                                    {&StepTime::sync_seconds, "  sync"},
                                    {&StepTime::update_seconds, "  update"}}) {
    add_if_fits(label, [seconds = part](const ConfigEstimate& each) {
      const double percent = 100 * each.time.*seconds / each.step_seconds;
      return percent >= 0.5 ? fmt::format("{:.0f}%", percent) : "";
    });
  }
  add_if_fits("share of the peak FLOPs",
              [](const auto& each) { return fmt::format("{:.0f}%", 100 * each.share_of_peak); });
  add_if_fits("run",
              [](const auto& each) { return LikeStep(each.run_seconds, each, FormatSeconds); });
  add_if_fits("cost", [](const auto& each) { return LikeStep(each.cost, each, FormatNumber); });
  if (plan.largest_batch) {
    rows.push_back({"largest batch_size", std::to_string(*plan.largest_batch)});
    rows.back().resize(rows.front().size());
  }
  return rows;
}

PlanRows RowsOfGpus(const std::vector<GpuPlan>& plans) {
  PlanRows rows{{"GPUs", "fits as given", "samples/s as given", "samples/s at best", "run at best",
                 "cost at best"}};
  for (const GpuPlan& plan : plans) {
    const std::optional<ConfigEstimate>& best = plan.best;
    rows.push_back({GpusOf(plan), FitText(plan.baseline),
                    plan.baseline.fits ? FormatNumber(plan.baseline.samples_per_second) : "",
                    best ? RateText(*best) : "nothing fits",
                    best && best->run_seconds ? FormatSeconds(*best->run_seconds) : "",
                    best && best->cost ? FormatNumber(*best->cost) : ""});
  }
  const ConfigEstimate& any = plans.front().baseline;
  for (std::vector<std::string>& row : rows)
    row.resize(row.size() - (any.cost ? 0 : 1) - (any.run_seconds ? 0 : 1));
  return rows;
}

std::string DescribePlans(const PlanRecord& record) {
  const auto table = [](const PlanRows& rows) { return Columns(rows, rows.front().size()) + '\n'; };
  std::string text;
  for (const GpuPlan& plan : record.plans)
    text += Wrap(PlanHeadline(plan), 0) + '\n' + table(RowsOfPlan(plan));
  if (record.plans.size() > 1) text += "Side by side\n" + table(RowsOfGpus(record.plans));
  std::string caveat = kPlanCaveat;
  if (!record.workload.command.arguments.empty())
    caveat += " The largest batch_size is never more than your data set has.";
  return text + Wrap(caveat, 0) + DescribeFindings(record.findings);
}

std::string DescribeGpuTypes(const std::vector<GpuType>& gpus) {
  PlanRows rows{{"name", "GiB", "GB/s", "fp32", "tf32", "fp16", "bf16", "link GB/s"}};
  for (const GpuType& gpu : gpus) {
    std::vector<std::string>& row = rows.emplace_back(1, gpu.name);
    if (!gpu.aliases.empty()) row[0] += fmt::format(" ({})", fmt::join(gpu.aliases, ", "));
    for (const double figure :
         {gpu.memory_gib, gpu.memory_gb_per_second, gpu.fp32_tflops, gpu.tf32_tflops,
          gpu.fp16_tflops, gpu.bf16_tflops, gpu.link_gb_per_second}) {
      row.push_back(figure > 0 ? fmt::format("{:g}", figure) : "-");
    }
  }
  return Columns(rows, 1) +
         "The precisions are in TFLOP/s. --json has every figure, with its source.\n";
}

}  // namespace autotune
