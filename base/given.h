#pragma once

#include <optional>
#include <string>

#include "base/input_error.h"

namespace autotune {

// A value that the user gave, and where: "--budget" or "job.yaml:3: budget".
template <typename T>
struct Given {
  T value;
  std::string origin;
};

// Throws InputError, with the origin and the reason, if there is a value.
template <typename T>
void Refuse(const std::optional<Given<T>>& given, const std::string& reason) {
  if (given) throw InputError(given->origin + ": " + reason);
}

// Calls `parse` on the value, and puts the origin in front of any InputError.
template <typename T, typename Parse>
auto WithOrigin(const Given<T>& given, const Parse& parse) {
  try {
    return parse(given.value);
  } catch (const InputError& error) {
    throw InputError(given.origin + ": " + error.what());
  }
}

}  // namespace autotune
