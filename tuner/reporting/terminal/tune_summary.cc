#include "tuner/reporting/terminal/tune_summary.h"

#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include "base/humanize.h"
#include "base/strings.h"
#include "search/domain/config.h"
#include "search/domain/knob_names.h"
#include "search/domain/knobs.h"
#include "search/domain/measurement.h"
#include "search/domain/objective.h"
#include "tuner/reporting/terminal/job_text.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/results_text.h"
#include "tuner/reporting/terminal/scaling_text.h"
#include "tuner/reporting/terminal/sketches.h"

namespace autotune {
namespace {

using Rows = std::vector<std::vector<std::string>>;

bool IsTie(const Speedup& speedup) {
  return speedup.interval && speedup.interval->low <= 1 && speedup.interval->high >= 1;
}

std::string Gain(const Recommendation& result, const Measurement& best) {
  if (!result.baseline || !result.baseline->ok()) return "";
  const Config& baseline = result.baseline->config;
  if (baseline == best.config) return ", the baseline itself";
  if (!result.speedup) return "";
  const std::optional<Interval>& interval = result.speedup->interval;
  std::string text = fmt::format(", {:.2f}x the baseline", result.speedup->ratio);
  if (IsTie(*result.speedup)) text = ", a tie with the baseline";
  if (interval) text += fmt::format(" (95%: {:.2f}x to {:.2f}x)", interval->low, interval->high);
  if (GlobalBatch(*result.baseline) != GlobalBatch(best)) {
    text += fmt::format(", at global batch {} instead of {}", GlobalBatch(best),
                        GlobalBatch(*result.baseline));
  }
  if (Text(baseline, knob::kPrecision) != Text(best.config, knob::kPrecision)) {
    text += ", in " + Text(best.config, knob::kPrecision);
  }
  return text;
}

// What the user's own clock will show. Today's time stands beside it only if they were shown to
// differ.
std::string Hours(const Recommendation& result, const Measurement& best) {
  const Measurement* today =
      result.baseline && result.speedup && !IsTie(*result.speedup) ? &*result.baseline : nullptr;
  const auto field = best.run_seconds ? &Measurement::run_seconds : &Measurement::epoch_seconds;
  if (!(best.*field)) return "";
  const char* most = best.run_seconds && best.observed.run_may_end_early ? "at most " : "";
  return fmt::format(". {} takes {}{}{}.", best.run_seconds ? "The run" : "An epoch", most,
                     FormatSeconds((best.*field).value_or(0)),
                     today != nullptr && today->*field
                         ? " instead of " + FormatSeconds((today->*field).value_or(0))
                         : "");
}

const char* WhyStopped(Stopped stopped) {
  if (stopped == Stopped::kBudget) return "the budget was used up";
  if (stopped == Stopped::kMaxProbes) return "it had reached --max-probes";
  if (stopped == Stopped::kInterrupted) return "it was interrupted";
  return stopped == Stopped::kExhausted ? "none was left to try"
                                        : "no other was likely to be faster";
}

}  // namespace

Rows SideBySide(const Recommendation& result, bool baseline_given) {
  const Measurement& best = *result.best;
  Rows rows{{"", "best"}};
  std::vector<const Measurement*> columns{&best};
  const bool has_baseline = result.baseline && result.baseline->ok();
  if (result.best_unchanged && has_baseline &&
      result.best_unchanged->config != result.baseline->config) {
    rows[0].emplace_back(result.best_unchanged_confirmed
                             ? "same batch and precision"
                             : "same batch and precision (unconfirmed)");
    columns.push_back(&*result.best_unchanged);
  }
  if (has_baseline && result.baseline->config != best.config) {
    rows[0].emplace_back(baseline_given ? "baseline" : "baseline (assumed)");
    columns.push_back(&*result.baseline);
  }
  const auto add = [&](const std::string& label, const auto& cell) {
    std::vector<std::string> row{label};
    for (const Measurement* column : columns) row.push_back(cell(*column));
    if (!row[1].empty()) rows.push_back(row);
  };
  for (const std::string& knob : KnobsInOrder(best.config)) {
    add(knob, [&](const Measurement& m) { return Text(m.config, knob); });
  }
  add("global batch", [](const Measurement& m) { return std::to_string(GlobalBatch(m)); });
  add("samples/s", [](const Measurement& m) {
    return WithInterval(m.samples_per_second, m.interval, FormatNumber);
  });
  add("tokens/s", [](const Measurement& m) {
    return m.tokens_per_second ? FormatNumber(*m.tokens_per_second) : "";
  });
  add("step", [](const Measurement& m) { return FormatSeconds(m.step_seconds); });
  for (const MeasurementField& phase : kPhaseFields) {
    add("  " + phase.stem(), [&](const Measurement& m) {
      const std::optional<double>& seconds = m.*phase.member;
      return seconds ? fmt::format("{:.0f}%", 100 * *seconds / m.step_seconds) : "";
    });
  }
  for (const MeasurementField& overhead : kOverheadFields) {
    const auto share = [&](const Measurement& m) {
      return (m.*overhead.member).value_or(0) / SecondsAllTold(m);
    };
    if (std::ranges::all_of(columns, [&](const Measurement* m) { return share(*m) < 0.005; }))
      continue;
    add(ReplaceAll(overhead.stem(), "_", " "),
        [&](const Measurement& m) { return fmt::format("{:.0f}% of the run", 100 * share(m)); });
  }
  add("peak memory",
      [](const Measurement& m) { return m.memory_bytes ? FormatBytes(*m.memory_bytes) : ""; });
  return rows;
}

std::string Headline(const Recommendation& result) {
  if (!result.best) return "No config can be recommended.";
  return fmt::format("Best{}: {} samples/s{}",
                     result.stopped == Stopped::kInterrupted ? " so far" : "",
                     FormatNumber(result.best->samples_per_second),
                     Gain(result, *result.best) + Hours(result, *result.best));
}

std::string Reason(const Recommendation& result) {
  if (!result.best) return "";
  const bool gains = result.speedup && result.speedup->ratio > 1 &&
                     (result.speedup->proven() || !result.speedup->interval);
  std::vector<std::string> causes;
  for (const Effect& effect : result.effects) {
    if (gains && effect.ratio > 1 + kTie) {
      causes.push_back(fmt::format("{} (about {:.2f}x)", ToString(effect.change), effect.ratio));
    }
  }
  if (!causes.empty()) {
    return fmt::format("The gain comes from {}.", fmt::join(causes, "; "));
  }
  return fmt::format("Of the {} tried, no other that fits in memory was shown to be faster.",
                     Plural(result.probes.size(), "config"));
}

std::string DescribeComparisons(const Evidence& evidence) {
  const Measurement* own = evidence.subject();
  std::string text;
  for (const auto& [kind, label, result] : evidence.comparisons) {
    text += Wrap(result.ok()
                     ? fmt::format("The same config {} gives {} samples/s in one run, beside {}.",
                                   label, FormatNumber(result.samples_per_second),
                                   FormatNumber(own->samples_per_second))
                     : fmt::format("The same config {} did not run: {}", label, result.message),
                 0);
  }
  if (const Measurement* run = evidence.FastestAcrossNodes()) {
    text += Wrap(
        fmt::format("On {} nodes the slowest rank is {}, on {}, with {} times the others' compute.",
                    Text(run->observed.knobs, knob::kNodes), run->observed.slowest_rank.value_or(0),
                    run->observed.slowest_host, run->observed.slowest_rank_ratio.value_or(0)),
        0);
  }
  if (const std::optional<PeakShare>& peak = evidence.peak_share) {
    text += fmt::format("Its steps reach {:.0f}% of the {}'s peak FLOPs.\n", 100 * peak->share,
                        peak->gpu);
  }
  return text + DescribeScaling(evidence.scaling);
}

std::string DescribeTune(const Job& job, const Recommendation& result, double wall_seconds) {
  std::string text = DescribeHardware(job.site.record) + "\n\n";
  if (result.best) {
    const Rows rows = SideBySide(result, job.problem.baseline && job.problem.baseline->given);
    text += Columns(rows, rows[0].size()) + '\n' + SketchCurve(result) + SketchPhases(result) +
            Wrap(Reason(result), 0) + DescribeCounting(*result.best);
    if (result.baseline && job.problem.baseline && job.problem.baseline->given &&
        !job.problem.baseline->assumed.empty()) {
      text += Wrap(fmt::format("Assumed for the baseline: {}.",
                               fmt::join(job.problem.baseline->assumed, ", ")),
                   0);
    }
  }
  const Space& space = job.problem.space;
  const auto tried =
      static_cast<size_t>(std::ranges::count_if(result.probes, [&](const Measurement& probe) {
        return space.Find(probe.config).has_value();
      }));
  const std::string course = fmt::format(
      "It tried {} of {}{}{}, and stopped because {}. {}", tried, Plural(space.size(), "config"),
      tried < result.probes.size() ? " and the baseline" : "",
      wall_seconds > 0 ? " in " + FormatSeconds(wall_seconds) : "", WhyStopped(result.stopped),
      result.confirmed ? "The result was confirmed in " + Plural(result.rounds, "round") + '.'
                       : "The result is unconfirmed.");
  return text + Wrap(course, 0);
}

}  // namespace autotune
