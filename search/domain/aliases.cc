#include "search/domain/aliases.h"

#include <map>
#include <regex>
#include <utility>
#include <vector>

#include "base/names.h"
#include "search/domain/knob_names.h"

namespace autotune {

std::string KnobCalled(std::string_view name) {
  constexpr size_t kLongestName = 100;
  // These match a name's letters and digits. A count may have "num" or "n" before it.
  static const std::vector<std::pair<KnobName, std::regex>> kNames = [] {
    const std::string each = "(per(device|gpu|replica|rank)|local|micro|mini)";
    const std::string batch = "(train(ing)?)?" + each + "?(train)?(batch(size|sz)?|bsz?)";
    const auto count = [](const std::string& of) {
      return std::regex("(n|no|nb|num|number)?(of)?(" + of + ")(count|num)?");
    };
    return std::vector<std::pair<KnobName, std::regex>>{
        {knob::kBatchSize, std::regex("mbs|" + batch + "((per)?(device|gpu|replica|rank))?")},
        {knob::kAccumulation,
         std::regex("(grad(ient)?)?accum(ulation|ulate)?(gradbatches|steps|iters?)?|"
                    "grad(ient)?acc(steps)?|updatefreq")},
        {knob::kReplicas, count("replicas|gpus?|devices|ranks|worldsize|dp|dataparallel")},
        {knob::kNodes, count("nodes|hosts|machines")},
        {knob::kThreads, count("(omp(num)?|intraop|cpu)?threads")},
        {knob::kWorkers, count("(data|dataloader|loader)?(num)?workers")},
        {knob::kPrefetch, std::regex("(dataloader)?prefetch(factor)?")}};
  }();
  const std::string letters = LettersAndDigits(name.substr(0, kLongestName));
  for (const auto& [knob, names] : kNames) {
    if (std::regex_match(letters, names)) return knob;
  }
  return "";
}

std::string UsualPrecision(std::string_view text) {
  static const std::map<std::string, std::string> kUsual{
      {"float32", "fp32"}, {"bfloat16", "bf16"}, {"float16", "fp16"}};
  const auto usual = kUsual.find(CanonicalName(text));
  return usual != kUsual.end() ? usual->second : std::string(text);
}

}  // namespace autotune
