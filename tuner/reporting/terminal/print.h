#pragma once

#include <cstdio>
#include <string>

#include "search/domain/finding.h"

namespace autotune {

// Whether the stream is a terminal that may be drawn on and coloured.
bool IsFancy(std::FILE* stream);

// Control characters other than a newline become '?': a table or a child cannot steer the terminal.
std::string Printable(std::string text);
void Print(std::FILE* stream, const std::string& text);
void PrintBold(std::FILE* stream, const std::string& text);

void Warn(const Finding& warning);

}  // namespace autotune
