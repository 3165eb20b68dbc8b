#include "probes/worker/reporter.h"

#include <cstdlib>
#include <iostream>
#include <stdexcept>

namespace autotune::worker {

Reporter::Reporter(const RankSetup& setup) : rank_(setup.rank) {
  const char* path = std::getenv(protocol::kSocketVariable);
  if (path == nullptr) return;
  socket_ = detail::LineSocket::Connect(path);
  if (!socket_.is_open()) throw std::runtime_error(std::string("nothing listens on ") + path);
  until_step_ = setup.until_step.value_or(until_step_);
}

void Reporter::SendLine(const std::string& line) const {
  if (socket_.is_open() || stopped_) {
    socket_.Send(line);
  } else {
    std::cout << line << '\n' << std::flush;
  }
}

bool Reporter::Receive(bool wait) {
  if (!socket_.is_open()) return false;
  const std::optional<std::string> line = socket_.Receive(wait);
  if (!line) {
    stopped_ |= !socket_.is_open();
  } else if (line->starts_with('{')) {
    const auto message = nlohmann::json::parse(*line);
    if (message.at("message") == protocol::Allow::kName) {
      until_step_ = ReadFields<protocol::Allow>(message).until_step;
    } else if (message.at("message") == protocol::Apply::kName) {
      next_trial_ = ReadFields<protocol::Apply>(message);
    }
  } else {  // Version 1 has the bare words pause, resume and stop.
    paused_ = line == "pause";
    stopped_ |= line == "stop";
  }
  return line.has_value();
}

bool Reporter::IsStopped() {
  while (Receive(/*wait=*/false)) {
  }
  return stopped_;
}

bool Reporter::MayBegin(int64_t index) {
  return !IsStopped() && !paused_ && !IsDue(index) && index < until_step_;
}

bool Reporter::Await(int64_t index) {
  while (!MayBegin(index)) {
    if (stopped_ || IsDue(index)) return false;
    Receive(/*wait=*/true);
  }
  return true;
}

std::optional<nlohmann::json> Reporter::BeginNextTrial() {
  const std::optional<protocol::Apply> next = std::exchange(next_trial_, std::nullopt);
  if (stopped_ || !next) return std::nullopt;
  trial_ = next->trial;
  return std::optional<nlohmann::json>(std::in_place, next->config);
}

}  // namespace autotune::worker
