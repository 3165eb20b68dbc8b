#include "tuner/formats/own_files.h"

#include <array>

namespace autotune {

std::string_view NameOf(FileKind kind) {
  constexpr std::array kNames{"a tuned file", "a table of autotune's", "a report of autotune's",
                              "a trace of autotune's"};
  return kNames.at(static_cast<size_t>(kind));
}

bool IsOfKind(FileKind kind, const std::string& text) {
  const auto has = [](std::string_view whole, std::string_view part) {
    return whole.find(part) != std::string_view::npos;
  };
  const std::string_view first_line = std::string_view(text).substr(0, text.find('\n'));
  switch (kind) {
    case FileKind::kTuned:
      return has(first_line, "Tuned by autotune") || has(first_line, "Estimated by autotune") ||
             (has(text, "format:") && has(text, "\nworkload:") && has(text, "\nhardware:"));
    case FileKind::kTable:
      return has(first_line, "samples_per_second") &&
             (has(first_line, ",status,message") || has(first_line, "model,config,confirmed"));
    case FileKind::kReport:
      return text.starts_with("<!DOCTYPE html>") &&
             has(text.substr(0, text.find("</title>")), "autotune");
    case FileKind::kTrace:
      return text.starts_with(R"({"displayTimeUnit":"ms","traceEvents")");
  }
  return false;
}

}  // namespace autotune
