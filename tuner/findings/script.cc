#include <fmt/format.h>

#include <algorithm>

#include "base/humanize.h"
#include "base/strings.h"
#include "search/domain/knobs.h"
#include "search/domain/objective.h"
#include "tuner/findings/findings.h"

namespace autotune {
namespace {

// True if another batch size shows that the line takes as long whatever the batch.
bool IsFixedCost(const SlowLine& slow, const Measurement& run, const Evidence& evidence) {
  constexpr double kAlike = 1.5;
  return std::ranges::any_of(evidence.probes, [&](const Measurement& probe) {
    const auto same = std::ranges::find_if(probe.slow_lines, [&](const SlowLine& other) {
      return other.file == slow.file && other.line == slow.line;
    });
    return same != probe.slow_lines.end() && 3 * GlobalBatch(probe) <= GlobalBatch(run) &&
           kAlike * same->seconds > slow.seconds;
  });
}

void FindSlowLines(const Measurement& run, const Evidence& evidence, Findings& findings) {
  constexpr double kLeastShare = 0.1;
  constexpr double kLeastSeconds = 0.001;  // Less is the small change of any Python loop.
  for (const SlowLine& slow : run.slow_lines) {
    const double share = std::min(1.0, slow.seconds / SecondsAllTold(run));
    if (share < kLeastShare || slow.seconds < kLeastSeconds) continue;
    findings.push_back(
        {"slow_line",
         fmt::format("{}:{} takes {:.0f}% of the time, {} in each step, outside the model, the "
                     "loader and the optimizer: `{}`. Drop it, or do it less often.{}",
                     slow.file, slow.line, 100 * share, FormatSeconds(slow.seconds), slow.text,
                     IsFixedCost(slow, run, evidence) ? " A larger batch only dilutes it." : ""),
         slow.file, slow.line, share});
  }
}

// The share of the time that a run without something was seen to save.
std::optional<double> ShareSaved(Companion::Kind kind, const Measurement& run,
                                 const Evidence& evidence) {
  const auto without = std::ranges::find(evidence.comparisons, kind, &Comparison::kind);
  if (without == evidence.comparisons.end() || !without->result.ok()) return std::nullopt;
  return std::max(0.0, 1 - run.samples_per_second / without->result.samples_per_second);
}

std::string Cost(std::optional<double> share) {
  return share ? fmt::format(" It takes {:.0f}% of the time, by one run without it.", 100 * *share)
               : "";
}

void FindDebugModes(const Measurement& run, const Evidence& evidence, Findings& findings) {
  const Observed& seen = run.observed;
  if (seen.debug_modes.empty()) return;
  const auto share = ShareSaved(Companion::kWithoutDebugging, run, evidence);
  Finding finding{.kind = "debug_mode",
                  .message = fmt::format(
                      "A debugging mode is on: {}{}.{} Switch it off for the real run.",
                      ReplaceAll(seen.debug_modes, ",", " and "),
                      seen.debug_line.empty() ? "" : ", set at " + seen.debug_line, Cost(share)),
                  .share = share};
  if (const size_t colon = seen.debug_line.rfind(':'); colon != std::string::npos) {
    finding.file = seen.debug_line.substr(0, colon);
    finding.line = static_cast<int64_t>(ParseNumber(seen.debug_line.substr(colon + 1)).value_or(0));
  }
  findings.push_back(finding);
}

void FindEmulation(const Measurement& run, const Evidence& evidence, Findings& findings) {
  if (!IsEmulated(run.observed)) return;
  const auto share = ShareSaved(Companion::kWithoutAutocast, run, evidence);
  findings.push_back(
      {.kind = "emulated_precision",
       .message = fmt::format(
           "This hardware only emulates {}: a matrix product takes {} times as long as in fp32.{} "
           "Train in fp32 here.",
           Text(run.observed.knobs, knob::kPrecision),
           FormatNumber(run.observed.precision_slowdown.value_or(1)), Cost(share)),
       .share = share});
}

void FindPadding(const Measurement& run, const Evidence& evidence, Findings& findings) {
  constexpr double kLeastShare = 0.25;
  const auto most = std::ranges::max_element(evidence.probes, {}, &Measurement::padding_share);
  const Measurement& padded =
      run.padding_share >= kLeastShare || most == evidence.probes.end() ? run : *most;
  const double share = padded.padding_share.value_or(0);
  const Config changes = Difference(padded.config, run.config);
  if (share < kLeastShare || changes.size() > changes.count(knob::kBatchSize)) return;
  findings.push_back({.kind = "padding",
                      .message = fmt::format(
                          "{}{:.0f}% of the positions in a batch are padding, which costs as much "
                          "as text. A larger "
                          "batch has more of it. Group the texts by length, or pack them.",
                          changes.empty() ? "" : "With " + ToString(changes) + ", ", 100 * share),
                      .share = share});
}

void FindDuplicates(const Evidence& evidence, Findings& findings) {
  const auto find = [&](std::optional<int64_t> Observed::* copies, const char* sources,
                        const char* remedy) {
    const auto probe = std::ranges::find_if(
        evidence.probes, [&](const Measurement& each) { return each.observed.*copies > 1; });
    if (probe == evidence.probes.end()) return;
    const int64_t count = (probe->observed.*copies).value_or(1);
    findings.push_back(
        {.kind = "duplicated_samples",
         .message = fmt::format("All {} {} yield the same samples, so each comes {} times and an "
                                "epoch is no shorter. The speed counts each sample once. {}",
                                count, sources, count, remedy),
         .share = 1 - 1 / static_cast<double>(count)});
  };
  find(&Observed::copies_by_workers, "loader workers",
       "Shard the IterableDataset first, by torch.utils.data.get_worker_info().");
  find(&Observed::copies_by_ranks, "ranks",
       "Shard the data first, as a DistributedSampler does, or give each rank its own seed.");
}

void FindSkips(const Measurement& run, Findings& findings) {
  if (!run.observed.skipped_share) return;
  const double share = *run.observed.skipped_share;
  findings.push_back(
      {.kind = "skipped_batches",
       .message = fmt::format("{:.0f}% of the batches were fetched and never trained on, and the "
                              "speed leaves them out. Look for a `continue` after a loss that is "
                              "not finite, or after running out of memory.",
                              100 * share),
       .share = share});
}

void FindShortSteps(const Measurement& run, Findings& findings) {
  constexpr double kShortSeconds = 0.002;
  if (!run.observed.is_hooked() || run.step_seconds >= kShortSeconds) return;
  findings.push_back(
      {"short_steps",
       fmt::format("A step takes only {}, and autotune's hook adds up to about 0.2 ms to each. The "
                   "real run is that much faster; --metric times a command without the hook.",
                   FormatSeconds(run.step_seconds))});
}

}  // namespace

void FindInScript(const Evidence& evidence, Findings& findings) {
  const Measurement* run = evidence.subject();
  if (run == nullptr) return;
  FindDuplicates(evidence, findings);
  FindSkips(*run, findings);
  FindDebugModes(*run, evidence, findings);
  FindEmulation(*run, evidence, findings);
  FindSlowLines(*run, evidence, findings);
  FindPadding(*run, evidence, findings);
  FindShortSteps(*run, findings);
}

}  // namespace autotune
