#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "search/domain/finding.h"
#include "search/domain/measurement.h"
#include "search/domain/statistics.h"
#include "search/space/space.h"

// Pieces of text for people, shared by the commands.
namespace autotune {

// Whether the stream is a terminal that may be drawn on and coloured.
bool IsFancy(std::FILE* stream);

// Control characters other than a newline become '?': a table or a child cannot steer the terminal.
std::string Printable(std::string text);
void Print(std::FILE* stream, const std::string& text);
void PrintBold(std::FILE* stream, const std::string& text);

void Warn(const Finding& warning);

// Without the middle of a text that would fill many screens.
std::string Abridged(const std::string& text);
// Breaks lines between words at 100 columns. Later lines get `indent` spaces.
std::string Wrap(const std::string& text, size_t indent);

// Aligned columns, the first `text_columns` to the left and the others to the right.
std::string Columns(const std::vector<std::vector<std::string>>& rows, size_t text_columns);

std::string DescribeHardware(const Json& hardware);
std::string DescribeWorkload(const Json& workload);
// What a step of a user's command is, and how its samples were counted; "" for other workloads.
std::string DescribeCounting(const Measurement& result);
std::string DescribeFindings(const std::vector<Finding>& findings);

// "75.7 (72.1 to 79.5)"
std::string WithInterval(double value, const std::optional<Interval>& interval,
                         std::string (*format)(double));

// The knobs that take more than one value, or all of them if none does.
std::vector<std::string> VaryingKnobs(const Space& space);

// A row for each result, with the knobs that differ among them.
std::string DescribeResults(const std::vector<Measurement>& results);

}  // namespace autotune
