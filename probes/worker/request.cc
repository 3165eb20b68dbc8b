#include "probes/worker/request.h"

namespace autotune::worker {

Request ParseRequest(const std::string& text) {
  const auto json = nlohmann::json::parse(text);
  Request request{ReadFields(json, RankSetup{{.model = "mlp", .optimizer = "sgd"}})};
  request.learning_rate = json.value("learning_rate", request.learning_rate);
  return WithKnobs(request, json);
}

Request WithKnobs(Request request, const nlohmann::json& config) {
  RequestedKnobs& knobs = request;
  knobs = ReadFields(config, knobs);
  return request;
}

std::vector<std::string> KnobNames() { return KeysByPlace<RequestedKnobs>().at(""); }

}  // namespace autotune::worker
