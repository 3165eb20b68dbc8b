#include "base/json.h"

namespace autotune {

std::string Dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json ParseOrDiscard(const std::string& text) {
  constexpr int kMostDepth = 64;
  bool is_too_deep = false;
  const auto keeps = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    is_too_deep |= depth > kMostDepth;
    return !is_too_deep;
  };
  const Json json = Json::parse(text, keeps, /*allow_exceptions=*/false);
  return is_too_deep ? Json(Json::value_t::discarded) : json;
}

std::string AsTyped(const Json& value) {
  return value.is_string() ? value.get<std::string>() : Dump(value);
}

}  // namespace autotune
