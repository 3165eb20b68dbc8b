#include "tuner/cli/subcommands/dry_run.h"

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/fields.h"
#include "base/humanize.h"
#include "search/domain/config.h"
#include "search/domain/knobs.h"
#include "search/domain/value.h"
#include "search/space/space.h"
#include "tuner/formats/values.h"
#include "tuner/reporting/documents.h"
#include "tuner/reporting/terminal/layout.h"
#include "tuner/reporting/terminal/print.h"

namespace autotune {

Json ShowPlan(const Job& job, const Options& options, const Json& plan, bool prints_json) {
  Json document = StartDocument(job);
  document["dry_run"] = true;
  document["configs"] = job.problem.space.size();
  std::vector<std::vector<std::string>> rows;
  for (Dimension dimension : job.problem.space.dimensions()) {
    if (ToNumber(dimension.levels.front())) std::ranges::sort(dimension.levels);
    std::vector<std::string> values;
    for (const Value& level : dimension.levels) {
      document["space"][dimension.name].push_back(ToJson(level));
      values.push_back(ToString(level));
    }
    if (values.size() > 12) {
      values = {fmt::format("{} to {} ({} values)", values.front(), values.back(), values.size())};
    }
    rows.push_back({dimension.name, fmt::format("{}", fmt::join(values, ", "))});
  }
  if (const auto& limit = job.objective.memory_limit_bytes) {
    document["memory_limit_bytes"] = Number(*limit);
    rows.push_back({"memory limit", FormatBytes(*limit)});
  }
  for (const auto& [key, value] : plan.items()) {
    document[key] = value;
    rows.push_back({key, value.is_object() ? ToString(ReadFields<Config>(value)) : AsTyped(value)});
  }
  document["findings"] = ToJson(job.warnings);
  if (options.Flag("json") && !prints_json) return document;
  Print(stdout, options.Flag("json")
                    ? Dump(document, 2) + '\n'
                    : fmt::format("A dry run: nothing is measured. {}; {}.\n{}",
                                  Plural(job.problem.space.size(), "config"),
                                  "device: " + job.site.record.device, Columns(rows, 2)));
  return document;
}

}  // namespace autotune
