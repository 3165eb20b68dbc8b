#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace autotune {

std::string_view Trim(std::string_view text);
std::string Lower(std::string_view text);

// The trimmed parts between separators; "" has one empty part.
std::vector<std::string> Split(std::string_view text, char separator);

// `part` must not be empty.
std::string ReplaceAll(std::string_view text, std::string_view part, std::string_view with);

// For people: "2.3 GiB"; "840 ms", "12.5 s" or "3.20 h"; three significant digits.
std::string FormatBytes(double bytes);
std::string FormatSeconds(double seconds);
std::string FormatNumber(double number);

// The words as a POSIX shell would have to be given them.
std::string ShellWords(const std::vector<std::string>& words);

// The reverse: splits at spaces, minds quotes and backslashes, and expands nothing.
// Throws InputError for a quote that is not closed.
std::vector<std::string> SplitWords(std::string_view line);

// Whether a shell would take it as the name of a variable.
bool IsVariableName(std::string_view name);

// "1 probe", "2 probes".
std::string Plural(size_t count, std::string_view noun);

}  // namespace autotune
