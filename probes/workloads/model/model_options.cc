#include "probes/workloads/model/model_options.h"

#include "base/input_error.h"
#include "base/strings.h"

namespace autotune {

ModelOptions WithRecordedModel(ModelOptions options, const ModelSettings& recorded,
                               const std::string& origin) {
  const auto fill = [&](ModelOptions::Typed& option, const std::string& text) {
    if (!option && !text.empty()) option = {text, origin};
  };
  fill(options.name, recorded.model);
  fill(options.file, recorded.model_file);
  fill(options.loss, recorded.loss);
  fill(options.optimizer, recorded.optimizer);
  fill(options.data, recorded.data);
  for (const ModelSize& size : kModelSizes) {
    if (recorded.*size.setting != 0)
      fill(options.*size.option, std::to_string(recorded.*size.setting));
  }
  if (options.inputs.empty() && !recorded.input.empty()) {
    for (const std::string& input : Split(recorded.input, ' '))
      options.inputs.push_back({input, origin});
  }
  if (!options.name && !options.file)
    throw InputError(origin + ": its workload names no model and no command");
  return options;
}

}  // namespace autotune
