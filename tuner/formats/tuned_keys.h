#pragma once

#include <string>

#include "base/json.h"

namespace autotune {

// The EntryRule of a tuned file: puts keys and quantities into their clean form, and refuses a key
// that the file cannot have.
void TidyTunedEntry(const std::string& place, std::string& key, Json& value);

}  // namespace autotune
