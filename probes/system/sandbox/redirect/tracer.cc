#include "probes/system/sandbox/redirect/tracer.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <map>
#include <vector>

#include "base/file_descriptor.h"
#include "probes/system/sandbox/redirect/file_calls.h"
#include "probes/system/sandbox/redirect/redirector.h"
#include "probes/system/sandbox/redirect/stopped_call.h"

namespace autotune {
namespace {

sock_filter Load(size_t offset) {
  return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(offset));
}
sock_filter Return(uint32_t action) { return BPF_STMT(BPF_RET | BPF_K, action); }
sock_filter SkipUnless(uint16_t test, int64_t value, uint8_t count) {
  return BPF_JUMP(static_cast<uint16_t>(BPF_JMP | test | BPF_K), static_cast<uint32_t>(value), 0,
                  count);
}

std::vector<sock_filter> FilterOfFileCalls() {
  constexpr uint32_t kNoSuchCall = SECCOMP_RET_ERRNO | ENOSYS;
  constexpr uint32_t kOf32BitPrograms = 0x40000000;
  std::vector<sock_filter> filter{
      Load(offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, StoppedCall::Architecture(), 1, 0),
      Return(kNoSuchCall),
      Load(offsetof(seccomp_data, nr)),
      SkipUnless(BPF_JSET, kOf32BitPrograms, 1),
      Return(kNoSuchCall)};
  for (const FileCall& call : FileCalls()) {
    if (call.use == FileCall::kLook && call.flags != FileCall::kNone) {
      // glibc's fstat is such a call, which names no file.
      filter.insert(filter.end(),
                    {SkipUnless(BPF_JEQ, call.number, 4),
                     Load(offsetof(seccomp_data, args) + call.flags * sizeof(uint64_t)),
                     SkipUnless(BPF_JSET, AT_EMPTY_PATH, 1), Return(SECCOMP_RET_ALLOW)});
    } else {
      filter.push_back(SkipUnless(BPF_JEQ, call.number, 1));
    }
    filter.push_back(Return(SECCOMP_RET_TRACE));
  }
  filter.push_back(Return(SECCOMP_RET_ALLOW));
  return filter;
}

void StopAtFileCalls() {
  // Without this flag, kernels before 5.16 slow a filtered process down to guard against Spectre.
  constexpr unsigned kAllowSpeculation = 4;
  std::vector<sock_filter> filter = FilterOfFileCalls();
  const sock_fprog program{static_cast<uint16_t>(filter.size()), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, kAllowSpeculation, &program) != 0 &&
       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)) {
    ThrowSystemError("seccomp");
  }
}

class Tracer {
 public:
  explicit Tracer(const ShadowTree::Options& options) : redirector_(options) {}

  // Returns the status with which a shell would report the child's end.
  int Serve(pid_t child) {
    for (;;) {
      int status = 0;
      const pid_t thread = waitpid(-1, &status, __WALL);
      if (thread < 0) ThrowSystemError("tracing");
      if (WIFSTOPPED(status)) {
        Resume(thread, WSTOPSIG(status), status >> 16);
      } else if (thread == child) {
        return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
      } else {
        changed_calls_.erase(thread);
      }
    }
  }

 private:
  void Resume(pid_t thread, int signal, int event) {
    constexpr int kAfterCall = SIGTRAP | 0x80;
    if (event == PTRACE_EVENT_SECCOMP) {
      ptrace(BeforeCall(thread) ? PTRACE_SYSCALL : PTRACE_CONT, thread, 0, 0);
    } else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
      ptrace(PTRACE_LISTEN, thread, 0, 0);  // It was sent SIGSTOP, and stays so until SIGCONT.
    } else if (signal == kAfterCall) {
      AfterCall(thread);
      ptrace(PTRACE_CONT, thread, 0, 0);
    } else {
      ptrace(PTRACE_CONT, thread, 0, event == 0 ? signal : 0);
    }
  }

  // Returns true if the thread must stop again after the call.
  bool BeforeCall(pid_t thread) {
    StoppedCall call(thread);
    const auto kind = std::ranges::find(FileCalls(), call.number(), &FileCall::number);
    if (kind == FileCalls().end()) return false;
    redirector_.Redirect(call, *kind);
    if (!call.Commit()) return false;
    changed_calls_.insert_or_assign(thread, call);
    return true;
  }

  void AfterCall(pid_t thread) {
    const auto before = changed_calls_.extract(thread);
    if (!before) return;
    StoppedCall call(thread);
    call.RestoreArguments(before.mapped());
    call.Commit();
  }

  Redirector redirector_;
  std::map<pid_t, StoppedCall> changed_calls_;
};

}  // namespace

void EnterRedirection(const ShadowTree::Options& options) {
  constexpr long kOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
                            PTRACE_O_TRACEFORK | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                            PTRACE_O_TRACEVFORK;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) ThrowSystemError("pipe");
  const FileDescriptor waiting(ends[0]);
  FileDescriptor telling(ends[1]);
  const pid_t child = fork();
  if (child < 0) ThrowSystemError("fork");
  if (child == 0) {
    telling = FileDescriptor();
    if (char traced = 0; read(waiting.get(), &traced, 1) != 1) _exit(1);
    StopAtFileCalls();
    return;
  }
  // A script that signals its whole process group means its own processes.
  for (const int number : {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2}) signal(number, SIG_IGN);
  umask(0);
  Tracer tracer(options);
  if (ptrace(PTRACE_SEIZE, child, 0, kOptions) != 0) ThrowSystemError("ptrace");
  WriteAll(telling.get(), "1");
  _exit(tracer.Serve(child));
}

}  // namespace autotune
