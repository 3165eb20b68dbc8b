#include "tuner/tuning/budget.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/humanize.h"
#include "search/domain/knobs.h"
#include "search/policy/confirmation.h"
#include "search/policy/cost_model.h"

namespace autotune {
namespace {

constexpr double kSearchRuns = 20;  // Enough for a search and a confirmation.
constexpr double kAuditRuns = 2;
constexpr double kUsualCompileSeconds = 60;

// What the user has listed or allowed gets no audit.
bool NeedsAudit(const Job& job, const std::string& knob, const Route& route) {
  const KnobOptions& knobs = job.options.knobs;
  return route.is_found() && !FindKnob(knob)->is_environment && !knobs.listed.contains(knob) &&
         !knobs.allowed.contains(FindKnob(knob)->changes);
}

double SecondsToAudit(const Job& job, double probe_seconds) {
  const bool has_found = std::ranges::any_of(job.description.routes, [&](const auto& route) {
    return NeedsAudit(job, route.first, route.second) && job.survey.Takes(route.first);
  });
  return has_found ? kAuditRuns * probe_seconds : 0;
}

double SecondsForExtras(const Survey& survey, double probe_seconds) {
  const size_t runs = survey.offers.empty() ? 0 : survey.offers.size() + 2 * kLeastRounds;
  return static_cast<double>(runs) * probe_seconds +
         (survey.tried_last.empty() ? 0 : kUsualCompileSeconds + probe_seconds);
}

void SayLength(const Job& job, double probe_seconds, double budget_seconds,
               TuningObserver& observer) {
  constexpr double kUsualLiveRuns = 12;  // With what the live probes and the turns take.
  const Survey& survey = job.survey;
  const double runs = survey.liveness.takes_turns ? kUsualLiveRuns : kSearchRuns;
  const double expected = runs * probe_seconds + SecondsForExtras(survey, probe_seconds);
  observer.OnNote(
      fmt::format("One probe takes {}, so expect about {}{}. --budget sets another limit.",
                  FormatSeconds(probe_seconds), FormatSeconds(std::min(expected, budget_seconds)),
                  expected < budget_seconds
                      ? ", or " + FormatSeconds(budget_seconds) + " if the result is close"
                      : ""));
  if (const std::optional<double>& run = job.first_run->run_seconds; run && *run < expected) {
    observer.OnNote(
        fmt::format("Your whole run takes only about {}, so tuning pays only if you repeat it or "
                    "make it longer.",
                    FormatSeconds(*run)));
  }
}

}  // namespace

double Budget::SecondsBeside(double spare_seconds_used, bool has_explored) const {
  if (!is_fixed) return spare_seconds_used;
  const double free = has_explored ? spare_seconds - seconds_for_offers : 0;
  return std::clamp(free, std::min(spare_seconds_used, spare_seconds), spare_seconds);
}

double Budget::SecondsToCompile(double probe_seconds, double spare_seconds_used) const {
  constexpr double kLongestCompileSeconds = 600;
  if (!is_fixed) return kLongestCompileSeconds + probe_seconds;
  const double left = spare_seconds - spare_seconds_used - kAuditRuns * probe_seconds;
  // The plan has a probe more than this, so a little time used elsewhere does not cost the trial.
  return left >= kUsualCompileSeconds ? left : 0;
}

void Budget::AddToSearch(double seconds, const std::string& reason, TuningObserver& observer) {
  if (is_fixed || !search_seconds || seconds <= 0) return;
  *search_seconds += seconds;
  observer.OnLargerBudget(*search_seconds + spare_seconds, seconds, reason);
}

// It adds whole minutes, so that it need seldom say so.
void Budget::AddToSpare(double seconds, const std::string& reason, TuningObserver& observer) {
  if (is_fixed || !search_seconds || seconds <= 0) return;
  const double added = 60 * std::ceil(seconds / 60);
  spare_seconds += added;
  observer.OnLargerBudget(*search_seconds + spare_seconds, added, reason);
}

void Budget::MakeRoomToConfirm(const Measurement& probe, const Measurement& baseline,
                               double elapsed_seconds, TuningObserver& observer) {
  if (WorkRate(probe) <= WorkRate(baseline)) return;
  const double round = SecondsToConfirm(probe) + SecondsToConfirm(baseline);
  AddToSearch(elapsed_seconds + (kLeastRounds + 1) * round - search_seconds.value_or(0),
              "the latest config may be the fastest", observer);
}

bool LeaveOutWhatCannotBeAudited(double seconds_left, Job& job, TuningObserver& observer) {
  if (!job.first_run) return false;
  const double start = SecondsToRepeat(*job.first_run);
  const double needed = start + SecondsToAudit(job, start);
  if (needed == start || needed <= seconds_left) return false;
  const auto needs_audit = [&](const auto& route) {
    return NeedsAudit(job, route.first, route.second);
  };
  const Routes& routes = job.description.routes;
  while (std::ranges::any_of(routes, needs_audit))
    DropRoute(std::string(std::ranges::find_if(routes, needs_audit)->first), job);
  job.warnings.push_back(
      {"switch_dropped",
       fmt::format("The flags and switches that were found are not tried. To try one and to see "
                   "that it keeps the training takes {}, which the budget does not leave. Give a "
                   "larger --budget.",
                   FormatSeconds(needed))});
  observer.OnWarning(job.warnings.back());
  return true;
}

Budget PlanBudget(const Job& job, std::optional<double> seconds, bool is_fixed,
                  TuningObserver& observer) {
  constexpr double kLeastSearchRuns = 14;
  constexpr double kRunsForAnAnswer = 3;  // Today's config and another, with time to spare.
  if (!job.first_run || !seconds) return {seconds, 0, is_fixed};
  const double probe_seconds = job.first_run->wall_seconds.value_or(0);
  const double audits = SecondsToAudit(job, probe_seconds);
  const double wanted = audits + SecondsForExtras(job.survey, probe_seconds);
  if (is_fixed) {
    // A confirmed answer comes before the extras.
    const double most =
        std::max(std::clamp(*seconds - kRunsForAnAnswer * probe_seconds, 0.0, *seconds / 2),
                 SecondsToAudit(job, SecondsToRepeat(*job.first_run)));
    const double spare =
        std::min(std::clamp(*seconds - kLeastSearchRuns * probe_seconds, audits, wanted), most);
    SayLength(job, probe_seconds, *seconds, observer);
    return {*seconds - spare, spare, true,
            static_cast<double>(job.survey.offers.size()) * probe_seconds};
  }
  const double search = std::max(*seconds, kSearchRuns * probe_seconds);
  const double minutes = std::ceil((search + wanted) / 60);
  SayLength(job, probe_seconds, 60 * minutes, observer);
  return {60 * minutes - wanted, wanted, false};
}

}  // namespace autotune
