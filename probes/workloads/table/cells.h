#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "search/domain/measurement.h"

// Reads a table's cells as people and trackers write them.
namespace autotune {

// Without Markdown's or HTML's bold, italics and code marks around it.
std::string WithoutMarkup(std::string_view cell);

bool IsMissing(const std::string& cell);

// What a word such as "OOM" or "FINISHED" says of a run.
std::optional<Status> StatusCalled(const std::string& cell);

// A result without what stands around its number, as in "~1200 img/s" or "35 ± 2".
std::string BareFigure(const std::string& cell);

// Learns from a table's numbers which marks it has for decimals and for thousands.
class NumberStyle {
 public:
  explicit NumberStyle(char separator) : separator_(separator) {}

  void LearnFrom(const std::string& cell);
  // A number with a decimal point and no other mark, or else the cell as it is. Throws InputError
  // if it can be read in two ways.
  std::string Plain(const std::string& cell) const;

 private:
  char separator_;
  bool has_decimal_commas_ = false;
  bool has_decimal_points_ = false;
  bool has_grouping_commas_ = false;
};

}  // namespace autotune
