#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace autotune {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8, as in a child's output, are replaced. A negative indent gives one line.
std::string Dump(const Json& json, int indent = -1);

// Text without its quotes, and anything else as JSON.
std::string AsTyped(const Json& value);

}  // namespace autotune
