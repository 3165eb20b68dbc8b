#include "tuner/reporting/terminal/verdict.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/humanize.h"
#include "base/shell_words.h"
#include "search/domain/knobs.h"
#include "search/domain/objective.h"
#include "tuner/reporting/terminal/layout.h"

namespace autotune {
namespace {

bool IsYoursToFix(const Finding& finding) {
  static const std::set<std::string> kKinds{"slow_line",       "debug_mode",  "duplicated_samples",
                                            "skipped_batches", "recompiling", "evaluation_bound"};
  return kKinds.contains(finding.kind);
}

bool HasGain(const TuneRecord& record) { return record.speedup && record.speedup->proven(); }

bool IsUnchanged(const TuneRecord& record) {
  return record.baseline && record.baseline->config == record.best->config;
}

bool WasCutOffUnchanged(const TuneRecord& record) {
  return record.stopped == Stopped::kInterrupted && IsUnchanged(record);
}

std::string IntervalText(const Speedup& speedup) {
  if (!speedup.interval) return "(timed once)";
  return fmt::format("(95%: {:.2f}x to {:.2f}x)", speedup.interval->low, speedup.interval->high);
}

// What the best config learns differently. A knob of the user's own may do anything.
std::string WhatItLearns(const TuneRecord& record, const Measurement& best,
                         const Measurement& today) {
  const auto was_audited = [&](const std::string& knob) {
    return std::ranges::count(record.audited, knob) > 0 || !HasEffect(knob, best.config);
  };
  std::vector<std::string> changes;
  if (GlobalBatch(best) != GlobalBatch(today)) {
    changes.push_back(
        fmt::format("at global batch {} instead of {}", GlobalBatch(best), GlobalBatch(today)));
  }
  bool is_known = true;
  for (const auto& [knob, value] : Difference(best.config, today.config)) {
    const auto binding = record.bindings.find(knob);
    const bool is_written =
        binding != record.bindings.end() && binding->second.via == "placeholder";
    const Knob* row = is_written ? FindReservedKnob(knob) : FindKnob(knob);
    // What the user has written or listed is not audited.
    if (row == nullptr || (!row->is_environment && !was_audited(knob))) is_known = false;
    if (row == nullptr || row->changes == Changes::kNothing || SplitsBatch(knob)) continue;
    changes.push_back(fmt::format("with {}={}", knob, ToString(value)));
  }
  if (!changes.empty()) return fmt::format(", {}", fmt::join(changes, " and "));
  return is_known ? ", and the same training" : "";
}

// `today` is null if its time is not to be shown.
std::string RunTime(const Measurement& run, const Measurement* today) {
  const auto field = run.run_seconds ? &Measurement::run_seconds : &Measurement::epoch_seconds;
  const auto instead = [&](const std::string& of_today) {
    return today != nullptr ? " instead of " + of_today : "";
  };
  if (!(run.*field) || (today != nullptr && !(today->*field))) {
    return FormatNumber(run.samples_per_second) + " samples/s" +
           instead(FormatNumber(today != nullptr ? today->samples_per_second : 0));
  }
  std::string subject = run.run_seconds ? "the run takes" : "an epoch takes";
  const int64_t steps = run.observed.run_steps.value_or(0);
  const int64_t epoch = run.observed.epoch_steps.value_or(0);
  if (run.run_seconds && epoch > 0 && steps > epoch && steps % epoch == 0)
    subject = fmt::format("{} epochs take", steps / epoch);
  if (run.run_seconds && run.observed.run_may_end_early) subject += " at most";
  return subject + ' ' + FormatSeconds((run.*field).value_or(0)) +
         instead(FormatSeconds(today != nullptr ? (today->*field).value_or(0) : 0));
}

std::string Transition(const Config& changes, const Config& from, const Routes& bindings) {
  std::vector<std::string> parts;
  for (const std::string& knob : KnobsInOrder(changes)) {
    const auto route = bindings.find(knob);
    const bool has_flag =
        changes.size() == 1 && route != bindings.end() && !route->second.flag.empty();
    parts.push_back(fmt::format("{} {} -> {}{}", knob, Text(from, knob), Text(changes, knob),
                                has_flag ? " (" + route->second.flag + ")" : ""));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

// The surrogate shares the gain out among the changes. Their product is the gain that was measured.
std::string ChangeLines(const TuneRecord& record, const Measurement& best,
                        const Measurement& today) {
  double estimated = 0;
  for (const Effect& effect : record.effects) estimated += std::max(0.0, std::log(effect.ratio));
  const double measured = record.speedup ? std::log(record.speedup->ratio) : 0;
  std::vector<std::vector<std::string>> rows;
  for (const Effect& effect : record.effects) {
    if (effect.change.size() == 1 && !HasEffect(effect.change.begin()->first, best.config))
      continue;
    const double share = estimated > 0 ? std::max(0.0, std::log(effect.ratio)) / estimated
                                       : 1.0 / static_cast<double>(record.effects.size());
    const double ratio = std::exp(share * measured);
    const std::string part = ratio > 1 + kTie ? fmt::format("about {:.2f}x", ratio)
                                              : fmt::format("under {:.2f}x", 1 + kTie);
    rows.push_back(
        {Transition(effect.change, today.config, record.bindings), HasGain(record) ? part : ""});
  }
  return rows.empty() ? "" : Columns(rows, 1);
}

// In a short run, the start keeps the two times from showing the whole gain.
std::string NoteOnStartUp(const TuneRecord& record, const Measurement& best) {
  if (!HasGain(record) || !best.run_seconds || !record.baseline->run_seconds) return "";
  const double of_times = *record.baseline->run_seconds / *best.run_seconds;
  if ((1 + kTie / 2) * of_times > record.speedup->ratio ||
      GlobalBatch(best) != GlobalBatch(*record.baseline))
    return "";
  return fmt::format(
      "The gain is that of the training itself. The times include about {} of start-up.\n",
      FormatSeconds(best.startup_seconds.value_or(0) + best.once_seconds.value_or(0)));
}

}  // namespace

bool HasVerdict(const TuneRecord& record) { return !record.bindings.empty() && record.best; }

std::string VerdictHeadline(const TuneRecord& record) {
  const Measurement& best = *record.best;
  const std::string start = record.stopped == Stopped::kInterrupted ? "So far: " : "";
  if (WasCutOffUnchanged(record))
    return "It was interrupted before any change had been confirmed. As it is, " +
           RunTime(best, nullptr) + '.';
  if (IsUnchanged(record))
    return start + "Keep what you have: no change was shown to be faster. As it is, " +
           RunTime(best, nullptr) + '.';
  if (!record.baseline || !record.speedup || !record.baseline->ok())
    return start +
           fmt::format("The best config is {}: {}.", ToString(best.config), RunTime(best, nullptr));
  const std::string learns = WhatItLearns(record, best, *record.baseline);
  if (!HasGain(record)) {
    return start +
           fmt::format("The best config within your limits was not shown to be faster{} {}: {}.",
                       learns, IntervalText(*record.speedup), RunTime(best, nullptr));
  }
  // A fixed number of steps with a larger batch is more work, and may take longer.
  const bool takes_longer =
      GlobalBatch(best) > GlobalBatch(*record.baseline) &&
      best.run_seconds.value_or(0) > record.baseline->run_seconds.value_or(INFINITY);
  return start + fmt::format("{:.2f}x {}{} {}: {}.", record.speedup->ratio,
                             takes_longer ? "the samples a second" : "faster", learns,
                             IntervalText(*record.speedup), RunTime(best, &*record.baseline));
}

std::string VerdictDetails(const TuneRecord& record, const std::filesystem::path& file) {
  const Measurement& best = *record.best;
  std::string text = record.baseline
                         ? ChangeLines(record, best, *record.baseline) + NoteOnStartUp(record, best)
                         : "";
  if (!record.offers.empty()) text += "Faster still, but it changes the training:\n";
  for (const Offer& offer : record.offers) {
    text += Wrap(fmt::format("  {}: {}{:.2f}x in all {}",
                             Transition(Difference(offer.result.config, best.config), best.config,
                                        record.bindings),
                             offer.speedup.proven() ? "" : "perhaps ", offer.speedup.ratio,
                             IntervalText(offer.speedup)),
                 4);
    text += "    " +
            ShellWords({"autotune", "run", file, "--allow",
                        fmt::format("{}", fmt::join(offer.changes, ","))}) +
            '\n';
  }
  for (const Finding& finding : record.findings) {
    if (IsYoursToFix(finding)) text += Wrap("Yours to fix: " + finding.message, 2);
  }
  return text;
}

std::vector<Finding> FindingsBesideVerdict(const TuneRecord& record) {
  const auto is_offered = [&](KnobName knob) {
    return std::ranges::any_of(record.offers, [&](const Offer& offer) {
      return Text(offer.result.config, knob) != Text(record.best->config, knob);
    });
  };
  std::vector<Finding> findings = record.findings;
  std::erase_if(findings, [&](const Finding& finding) {
    const bool is_said = (finding.kind == "no_gain" && !record.challenger && !record.speedup) ||
                         (finding.kind == "padding" && is_offered(knob::kBatching)) ||
                         (finding.kind == "emulated_precision" && is_offered(knob::kPrecision));
    // Once a gain is proven, how far a single rate may be off calls for nothing.
    return IsYoursToFix(finding) || is_said || (finding.kind == "noisy" && HasGain(record));
  });
  return findings;
}

std::string NextCommands(const TuneRecord& record, const std::filesystem::path& file) {
  if (WasCutOffUnchanged(record))
    return fmt::format("Wrote {}, which changes nothing yet.\n", file.string());
  std::string text =
      fmt::format("Wrote {}\nTo train with it: {} && {}\n", file.string(),
                  ShellWords({"autotune", "check", file}), ShellWords({"autotune", "run", file}));
  if (!IsUnchanged(record)) {
    text += fmt::format("To keep the changes in your code: {}\n",
                        ShellWords({"autotune", "export", file, "--to", "python"}));
  }
  return text;
}

}  // namespace autotune
