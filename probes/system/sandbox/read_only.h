#pragma once

#include <filesystem>
#include <vector>

namespace autotune {

// From now on this process and all that it starts can write only below these folders. It takes
// Landlock, which Linux has had since 5.13. Throws std::system_error.
void EnterReadOnly(const std::vector<std::filesystem::path>& writable);

}  // namespace autotune
