#include "probes/system/process/process_tree.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "base/read_file.h"
#include "base/scratch_folder.h"
#include "base/shell_words.h"
#include "base/stopwatch.h"
#include "probes/system/process/descendants.h"
#include "probes/system/process/left_if_killed.h"

namespace autotune {
namespace {

pid_t Start(const Command& command) {
  const pid_t guard = getpid();
  const pid_t pid = fork();
  if (pid != 0) return pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // In case the guard itself is killed.
  if (getppid() != guard) _exit(1);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  // If memory does run out, the kernel should pick a probe; and a crash should leave no core file.
  WriteAll(FileDescriptor(open("/proc/self/oom_score_adj", O_WRONLY)).get(), "1000");
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  try {
    if (command.enter) command.enter();
  } catch (const std::exception& error) {
    WriteAll(STDERR_FILENO, fmt::format("{}\n", error.what()));
    _exit(126);
  }
  Execute(command);
  WriteAll(STDERR_FILENO,
           fmt::format("cannot start {}: {}\n", command.arguments.front(), std::strerror(errno)));
  _exit(127);
}

void KillEverythingBelow() {
  // Each death hands that process's children to the guard, for the next round.
  do {
    for (const pid_t child : ChildrenOf(getpid())) kill(child, SIGKILL);
  } while (wait(nullptr) > 0 || errno == EINTR);
}

// A script that is started from a terminal may ask its input for the window's size. It then gets a
// terminal of its own, on which a read ends at once, as it does on /dev/null.
FileDescriptor EmptyInput() {
  winsize window{};
  // The other end stays open for as long as the guard lives.
  const int master = ioctl(STDIN_FILENO, TIOCGWINSZ, &window) == 0
                         ? posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)
                         : -1;
  if (master < 0 || unlockpt(master) != 0) return FileDescriptor(open("/dev/null", O_RDONLY));
  FileDescriptor input(open(ptsname(master), O_RDONLY | O_NOCTTY));
  termios modes{};
  tcgetattr(input.get(), &modes);
  cfmakeraw(&modes);
  modes.c_cc[VMIN] = 0;
  tcsetattr(input.get(), TCSANOW, &modes);
  ioctl(input.get(), TIOCSWINSZ, &window);
  return input;
}

// Leaves autotune's terminal, and lets go of its pipes, which a caller may be waiting on.
void Detach(int log) {
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_NAME, kGuardName);
  dup2(EmptyInput().get(), STDIN_FILENO);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
}

void Guard(const std::vector<Command>& commands, int line) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  signal(SIGCHLD, SIG_DFL);
  const FileDescriptor arrivals(signalfd(-1, &signals, SFD_CLOEXEC));

  std::vector<pid_t> pids;
  pids.reserve(commands.size());
  for (const Command& command : commands) pids.push_back(Start(command));

  std::array<pollfd, 2> watched{{{line, POLLIN, 0}, {arrivals.get(), POLLIN, 0}}};
  while (poll(watched.data(), watched.size(), -1) < 0 || watched[0].revents == 0) {
    signalfd_siginfo arrival{};
    if (read(arrivals.get(), &arrival, sizeof(arrival)) < 0) break;
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto found = std::ranges::find(pids, pid);
      if (found == pids.end()) continue;
      const Exit exit{static_cast<int>(found - pids.begin()), status};
      send(line, &exit, sizeof(exit), MSG_NOSIGNAL);
      *found = -1;
    }
  }
}

}  // namespace

std::string VariableOf(const Command& command, const char* name) {
  const auto set = command.environment.find(name);
  return set != command.environment.end() ? set->second : Environment(name);
}

std::filesystem::path TemporaryFolder(const Command& command) {
  const std::string folder = VariableOf(command, "TMPDIR");
  return folder.empty() ? "/tmp" : folder;
}

std::string ShellLine(const Command& command) {
  std::string line;
  for (const auto& [name, value] : command.environment)
    line += fmt::format("{}={} ", name, ShellWords({value}));
  return line + ShellWords(command.arguments);
}

std::string Exit::Describe() const {
  if (!WIFSIGNALED(wait_status)) {
    // Shells and the sandbox pass a death by signal on in this way.
    const int signal = WEXITSTATUS(wait_status) - 128;
    return fmt::format("exited with status {}{}", WEXITSTATUS(wait_status),
                       signal > 0 && signal < SIGSYS
                           ? fmt::format(", as after signal {} ({})", signal, strsignal(signal))
                           : "");
  }
  return fmt::format("was killed by signal {} ({})", WTERMSIG(wait_status),
                     strsignal(WTERMSIG(wait_status)));
}

void Execute(const Command& command) {
  if (!command.directory.empty()) {
    if (chdir(command.directory.c_str()) != 0) return;
    setenv("PWD", command.directory.c_str(), 1);
  }
  for (const auto& [name, value] : command.environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<std::string> arguments = command.arguments;
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  execvp(argv.front(), argv.data());
}

ProcessTree::ProcessTree(const std::vector<Command>& commands, const std::filesystem::path& log,
                         const std::filesystem::path& scratch) {
  const FileDescriptor output(
      open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0600));
  std::array<int, 2> ends{};
  if (!output || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    ThrowSystemError("preparing a probe");
  }
  line_ = FileDescriptor(ends[0]);
  const FileDescriptor guards_end(ends[1]);
  guard_ = fork();
  if (guard_ < 0) ThrowSystemError("starting a probe");
  if (guard_ > 0) return;

  line_ = FileDescriptor();
  Detach(output.get());
  Guard(commands, guards_end.get());
  std::vector<std::filesystem::path> leftovers = LeftIfKilled(getpid());
  KillEverythingBelow();
  leftovers.push_back(scratch);
  for (const Command& command : commands) {
    leftovers.insert(leftovers.end(), command.leftovers.begin(), command.leftovers.end());
  }
  std::error_code ignored;
  for (const std::filesystem::path& path : leftovers) std::filesystem::remove_all(path, ignored);
  _exit(0);
}

ProcessTree::~ProcessTree() {
  shutdown(line_.get(), SHUT_RDWR);
  while (waitpid(guard_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

const std::vector<Exit>& ProcessTree::Exits() {
  for (Exit exit; recv(line_.get(), &exit, sizeof(exit), MSG_DONTWAIT) > 0;) exits_.push_back(exit);
  return exits_;
}

Captured Capture(const Command& command, double timeout_seconds) {
  const ScratchFolder scratch;
  const std::filesystem::path log = scratch.path() / "output";
  ProcessTree tree({command}, log, scratch.path());
  for (const Stopwatch clock; tree.Exits().empty();) {
    if (clock.Seconds() > timeout_seconds) return {false, ReadIfPresent(log) + "it did not end"};
    if (FileBytes(log) > kMostFileBytes) return {false, "it wrote too much"};
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  const Exit exit = tree.Exits().front();
  return {exit.clean(), ReadIfPresent(log) + (exit.clean() ? "" : "it " + exit.Describe())};
}

}  // namespace autotune
