#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <utility>

namespace autotune {
namespace detail {

// A stream socket that carries lines. Both ends of the step events are built on it.
class LineSocket {
 public:
  // Takes over the descriptor; -1 gives a socket that is closed.
  explicit LineSocket(int descriptor = -1) : socket_(descriptor) {}
  LineSocket(LineSocket&& other) noexcept { *this = std::move(other); }
  LineSocket& operator=(LineSocket&& other) noexcept {
    std::swap(socket_, other.socket_);
    std::swap(unread_, other.unread_);
    return *this;
  }
  ~LineSocket() { Close(); }

  static sockaddr_un AddressOf(const std::string& path) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    path.copy(address.sun_path, sizeof(address.sun_path) - 1);
    return address;
  }

  // The result is closed if nothing listens there.
  static LineSocket Connect(const std::string& path) {
    const sockaddr_un address = AddressOf(path);
    LineSocket made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (connect(made.socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
      made.Close();
    }
    return made;
  }

  bool is_open() const { return socket_ >= 0; }

  void Close() {
    if (is_open()) close(socket_);
    socket_ = -1;
  }

  // A line for a peer that has gone is dropped; Receive tells of that.
  void Send(std::string line) const {
    line += '\n';
    while (is_open() && !line.empty()) {
      const ssize_t sent = send(socket_, line.data(), line.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return;
      if (sent > 0) line.erase(0, static_cast<size_t>(sent));
    }
  }

  // The next line, if one has arrived or `wait` is set. A line of over a mebibyte comes in pieces.
  // The socket closes once the peer has gone and all its lines have been taken.
  std::optional<std::string> Receive(bool wait) {
    constexpr size_t kLongestLine = size_t{1} << 20;
    for (size_t searched = 0; is_open();) {
      const size_t end = unread_.find('\n', searched);
      if (end != std::string::npos) {
        std::string line = unread_.substr(0, end);
        unread_.erase(0, end + 1);
        return line;
      }
      searched = unread_.size();
      if (searched >= kLongestLine) return std::exchange(unread_, "");
      std::array<char, 4096> buffer;
      const ssize_t count = recv(socket_, buffer.data(), buffer.size(), wait ? 0 : MSG_DONTWAIT);
      if (count > 0) {
        unread_.append(buffer.data(), static_cast<size_t>(count));
      } else if (count < 0 && errno == EAGAIN) {
        break;
      } else if (count == 0 || errno != EINTR) {
        Close();
      }
    }
    return std::nullopt;
  }

 private:
  int socket_ = -1;
  std::string unread_;
};

}  // namespace detail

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
    socket_ = detail::LineSocket::Connect(path);
    Send("ready", "\"ranks\":" + std::to_string(ranks));
  }

  StepReporter(const StepReporter&) = delete;
  StepReporter& operator=(const StepReporter&) = delete;

  // Optional: the time since the last step ended was spent waiting for input.
  void InputReady() { input_seconds_ = Seconds(); }

  // After each optimizer step, with this rank's samples in it. False once autotune has let go.
  bool EndStep(int64_t samples, std::optional<double> loss = std::nullopt) {
    if (!socket_.is_open()) return !stopped_;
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

  void Send(const std::string& event, const std::string& fields) const {
    socket_.Send("{\"version\":1,\"event\":\"" + event + "\",\"rank\":" + std::to_string(rank_) +
                 ',' + fields + '}');
  }

  void Obey() {
    for (bool paused = false; socket_.is_open();) {
      const std::optional<std::string> word = socket_.Receive(/*wait=*/paused);
      if (!word && socket_.is_open()) return;
      if (paused) SkipTime();
      paused = word == "pause";
      if (word == "stop") socket_.Close();
    }
    stopped_ = true;
  }

  int rank_;
  detail::LineSocket socket_;
  int64_t index_ = 0;
  Clock::time_point begin_ = Clock::now();
  double input_seconds_ = -1;

  bool stopped_ = false;
};

}  // namespace autotune
