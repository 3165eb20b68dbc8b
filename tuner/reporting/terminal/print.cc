#include "tuner/reporting/terminal/print.h"

#include <unistd.h>

#include <algorithm>

#include "base/environment.h"
#include "tuner/reporting/terminal/layout.h"

namespace autotune {

bool IsFancy(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && Environment("NO_COLOR").empty() &&
         Environment("TERM") != "dumb";
}

std::string Printable(std::string text) {
  std::ranges::replace(text, '\t', ' ');
  std::ranges::replace_if(
      text, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; }, '?');
  return text;
}

void Print(std::FILE* stream, const std::string& text) {
  std::fputs(Printable(text).c_str(), stream);
  std::fflush(stream);
}

void PrintBold(std::FILE* stream, const std::string& text) {
  if (IsFancy(stream)) std::fputs("\x1b[1m", stream);
  Print(stream, text);
  if (IsFancy(stream)) std::fputs("\x1b[0m", stream);
}

void Warn(const Finding& warning) { PrintBold(stderr, Wrap("warning: " + warning.message, 2)); }

}  // namespace autotune
