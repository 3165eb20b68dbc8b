#include "tuner/formats/related_tunes.h"

#include <vector>

#include "base/fields.h"
#include "base/input_error.h"
#include "tuner/formats/store.h"

namespace autotune {
namespace {

// The rest of a command's record holds what was observed on its host.
bool IsSameTraining(const WorkloadRecord& one, const WorkloadRecord& other) {
  return ToJson(one.model) == ToJson(other.model) &&
         one.command.arguments == other.command.arguments &&
         one.command.directory == other.command.directory;
}

std::vector<StoreLine> RelatedTunes(const std::filesystem::path& file, const StoreKey& here) {
  try {
    const Store store(file);
    const std::optional<StoreKey>& key = store.key();
    if (key && IsSameTraining(key->workload, here.workload) && ToJson(*key) != ToJson(here))
      return store.FinishedTunes();
    return {};
  } catch (const InputError&) {
    return {};  // A newer release may share the store.
  }
}

}  // namespace

std::optional<Config> BestElsewhere(const std::filesystem::path& folder, const std::string& name,
                                    const StoreKey& here) {
  std::optional<StoreLine> latest;
  for (const std::filesystem::path& file : StoreFiles(folder)) {
    if (!file.filename().string().starts_with(name + '-')) continue;
    for (const StoreLine& line : RelatedTunes(file, here)) {
      if (line.tune.confirmed && (!latest || line.time >= latest->time)) latest = line;
    }
  }
  return latest ? std::optional(latest->tune.best.config) : std::nullopt;
}

}  // namespace autotune
