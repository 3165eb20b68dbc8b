#pragma once

#include <string>

namespace autotune {

inline constexpr size_t kMostYamlBytes = size_t{4} << 20;

// Goes through the text without building anything. Throws InputError, with `name` and the line, for
// a repeated key, and where depth or size pass the limits once aliases are written out. Throws
// YAML::Exception for what is not YAML.
void RequireModestYaml(const std::string& text, const std::string& name);

}  // namespace autotune
