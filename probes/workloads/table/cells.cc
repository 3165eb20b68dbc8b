#include "probes/workloads/table/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <regex>
#include <set>
#include <utility>
#include <vector>

#include "base/input_error.h"
#include "base/names.h"
#include "base/strings.h"

namespace autotune {
namespace {

constexpr size_t kLongestFigure = 60;  // std::regex takes stack for each character.

// As in 1,234 and 1.234.
bool MayBeGrouped(const std::string& cell, char mark) {
  const size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell.size() == at + 4 && cell.front() != '0' &&
         std::ranges::count_if(cell, [](unsigned char c) { return std::isdigit(c) == 0; }) == 1;
}

std::string Pointed(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  return cell;
}

// Without its marks for thousands, if they can be nothing else: 1 200, 1,234.5 and 1.234.567.
std::optional<std::string> Ungrouped(const std::string& cell) {
  static const std::regex kGrouped(
      "[1-9]\\d{0,2}(,|\\.|'| |\u00a0|\u202f|\u2009)\\d{3}(?:\\1\\d{3})*(?:(?!\\1)[.,]\\d+)?");
  std::smatch match;
  if (cell.size() > kLongestFigure || ParseNumber(Pointed(cell)) ||
      !std::regex_match(cell, match, kGrouped)) {
    return std::nullopt;
  }
  return Pointed(ReplaceAll(cell, match.str(1), ""));
}

}  // namespace

std::string WithoutMarkup(std::string_view cell) {
  static const std::vector<std::pair<std::string_view, std::string_view>> kMarks{
      {"**", "**"}, {"__", "__"},    {"*", "*"},
      {"`", "`"},   {"<b>", "</b>"}, {"<strong>", "</strong>"}};
  for (const auto& [before, after] : kMarks) {
    if (cell.size() > before.size() + after.size() && cell.starts_with(before) &&
        cell.ends_with(after))
      cell = Trim(cell.substr(before.size(), cell.size() - before.size() - after.size()));
  }
  return std::string(cell);
}

bool IsMissing(const std::string& cell) {
  static const std::set<std::string> kSpellings{"",    "-",    "--",  "–",    "—",    "?",   "na",
                                                "n/a", "#n/a", "nan", "null", "none", "<na>"};
  return kSpellings.contains(Lower(cell));
}

std::optional<Status> StatusCalled(const std::string& cell) {
  static const std::map<Status, std::set<std::string>> kWords{
      {Status::kOk,
       {"finished", "complete", "completed", "success", "succeeded", "done", "running"}},
      {Status::kOutOfMemory, {"oom", "cuda_oom", "cuda_out_of_memory", "out_of_mem"}},
      {Status::kFailed,
       {"fail", "crash", "crashed", "killed", "error", "dnf", "x", "✗", "❌", "preempted",
        "scheduled", "pending", "pruned"}}};
  const std::string word = CanonicalName(cell);
  for (const auto& [status, words] : kWords) {
    if (words.contains(word)) return status;
  }
  return ParseStatus(word);
}

std::string BareFigure(const std::string& cell) {
  static const std::regex kAround(
      R"(^(?:~|≈) ?|\*+| ?(?:±|\+/?-) ?[\d.,]+| ?\([^()]*\)$|)"
      R"( ?(?:samples?|images?|imgs?|examples?|tokens?|tok) ?/ ?s(?:ec)?$)");
  if (cell.size() > kLongestFigure || ParseNumber(cell)) return cell;
  return std::regex_replace(cell, kAround, "");
}

void NumberStyle::LearnFrom(const std::string& cell) {
  const size_t at = cell.find_first_of(".,");
  if (at == std::string::npos) return;
  if (Ungrouped(cell)) {
    has_grouping_commas_ |=
        cell[at] == ',' && cell.find_first_of(".,", at + 1) != std::string::npos;
  } else if (!MayBeGrouped(cell, cell[at]) && ParseNumber(Pointed(cell))) {
    (cell[at] == ',' ? has_decimal_commas_ : has_decimal_points_) = true;
  }
}

std::string NumberStyle::Plain(const std::string& cell) const {
  if (const std::optional<std::string> plain = Ungrouped(cell)) return *plain;
  if (MayBeGrouped(cell, ',') && has_grouping_commas_ && !has_decimal_commas_)
    return ReplaceAll(cell, ",", "");
  const bool uses_commas = !has_decimal_points_ && (has_decimal_commas_ || separator_ == ';');
  const bool doubtful_comma = MayBeGrouped(cell, ',') && !uses_commas;
  if (doubtful_comma || (MayBeGrouped(cell, '.') && has_decimal_commas_)) {
    throw InputError(
        fmt::format("in '{}' the {} may mark decimals or thousands; use one mark for decimals, "
                    "and none for thousands",
                    cell, doubtful_comma ? "comma" : "point"));
  }
  return ParseNumber(Pointed(cell)) ? Pointed(cell) : cell;
}

}  // namespace autotune
