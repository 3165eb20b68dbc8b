#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace autotune {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8, as in a child's output, are replaced. A negative indent gives one line.
std::string Dump(const Json& json, int indent = -1);

// A value that `is_discarded` if the text is no JSON, or is nested too deeply to be copied.
Json ParseOrDiscard(const std::string& text);

// Text without its quotes, and anything else as JSON.
std::string AsTyped(const Json& value);

}  // namespace autotune
