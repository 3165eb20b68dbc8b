#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <locale>
#include <optional>
#include <sstream>
#include <string>

namespace autotune {

// Lets `autotune -- ./train --bs {batch_size=32}` time a C++ program. It needs C++17 and no
// library, and does nothing in a program that autotune did not start.
//
//   autotune::StepReporter steps;
//   for (auto& batch : *loader) {
//     steps.InputReady();
//     ... forward, backward, optimizer.step() ...
//     if (!steps.EndStep(batch.data.size(0), loss.item<double>())) break;
//   }
//
// Times are the host's. On a GPU, reading the loss as above waits for the step's work.
class StepReporter {
 public:
  // One for each process, made just before the first step.
  explicit StepReporter(int rank = 0, int ranks = 1) : rank_(rank) {
    const char* path = std::getenv("AUTOTUNE_SOCKET");
    if (path == nullptr) return;
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    std::string(path).copy(address.sun_path, sizeof(address.sun_path) - 1);
    socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
      Close();
    }
    Send("ready", "\"ranks\":" + std::to_string(ranks));
  }
  ~StepReporter() { Close(); }
  StepReporter(const StepReporter&) = delete;
  StepReporter& operator=(const StepReporter&) = delete;

  // Optional: the time since the last step ended was spent waiting for input.
  void InputReady() { input_seconds_ = Seconds(); }

  // After each optimizer step, with this rank's samples in it. False once autotune has enough.
  bool EndStep(int64_t samples, std::optional<double> loss = std::nullopt) {
    if (socket_ < 0) return !stopped_;
    const double seconds = Seconds();
    begin_ = Clock::now();
    std::ostringstream fields;
    fields.imbue(std::locale::classic());
    fields << "\"index\":" << index_++ << ",\"samples\":" << samples
           << ",\"step_seconds\":" << seconds;
    if (loss) fields << ",\"loss_finite\":" << (std::isfinite(*loss) ? "true" : "false");
    if (input_seconds_ >= 0) {
      fields << ",\"input_seconds\":" << input_seconds_
             << ",\"compute_seconds\":" << seconds - input_seconds_;
    }
    input_seconds_ = -1;
    Send("step", fields.str());
    Obey();
    return !stopped_;
  }

  // Leaves the time since the last step out of the next, as after an evaluation or a checkpoint.
  void SkipTime() { begin_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;

  double Seconds() const { return std::chrono::duration<double>(Clock::now() - begin_).count(); }

  void Close() {
    if (socket_ >= 0) close(socket_);
    socket_ = -1;
  }

  void Send(const std::string& event, const std::string& fields) {
    std::string line = "{\"version\":1,\"event\":\"" + event +
                       "\",\"rank\":" + std::to_string(rank_) + ',' + fields + "}\n";
    while (socket_ >= 0 && !line.empty()) {
      const ssize_t sent = send(socket_, line.data(), line.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return;
      if (sent > 0) line.erase(0, static_cast<size_t>(sent));
    }
  }

  void Obey() {
    for (bool paused = false; !stopped_;) {
      char letter = 0;
      const ssize_t count = recv(socket_, &letter, 1, paused ? 0 : MSG_DONTWAIT);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0 && errno == EAGAIN) return;
      if (count > 0 && letter != '\n') {
        word_ += letter;
        continue;
      }
      stopped_ = count <= 0 || word_ == "stop";
      if (paused) SkipTime();
      paused = word_ == "pause";
      word_.clear();
    }
    Close();
  }

  int rank_;
  int socket_ = -1;
  int64_t index_ = 0;
  Clock::time_point begin_ = Clock::now();
  double input_seconds_ = -1;
  std::string word_;
  bool stopped_ = false;
};

}  // namespace autotune
