#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "search/domain/config.h"
#include "tuner/formats/store_key.h"

namespace autotune {

// The latest confirmed winner that the store has for the same model or command under another key,
// such as on other hardware or before the script was edited. `name` is that of the workload.
std::optional<Config> BestElsewhere(const std::filesystem::path& folder, const std::string& name,
                                    const StoreKey& here);

}  // namespace autotune
