#include "tests/support/child.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <sstream>
#include <thread>

namespace autotune::testing {

Folder::Folder() {
  std::string name = "/tmp/autotune test XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("mkdtemp failed");
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path Folder::Write(const std::string& name, const std::string& content) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name) << content;
  return path_ / name;
}

std::string Folder::Read(const std::string& name) const {
  std::ostringstream content;
  content << std::ifstream(path_ / name).rdbuf();
  return content.str();
}

nlohmann::json Finished::Json() const {
  if (!nlohmann::json::accept(out)) throw std::runtime_error("no JSON in: " + out + '\n' + err);
  return nlohmann::json::parse(out);
}

Child::Child(const Words& command, const Variables& environment,
             const std::filesystem::path& directory) {
  // Everything is prepared first: a process that has libtorch's threads may do little after fork.
  Words words{"/usr/bin/env", "-uOMP_NUM_THREADS", "-uMKL_NUM_THREADS", "-uPYTHONPATH", "-C",
              directory};
  for (const auto& [name, value] : environment) words.push_back((name + '=').append(value));
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const std::string out = streams_.Write("out", "");
  const std::string err = streams_.Write("err", "");
  pid_ = fork();
  if (pid_ != 0) return;
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(open(out.c_str(), O_WRONLY), STDOUT_FILENO);
  dup2(open(err.c_str(), O_WRONLY), STDERR_FILENO);
  execv(argv.front(), argv.data());
  _exit(127);
}

Child::~Child() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Child::Signal(int number) const {
  if (pid_ > 0) kill(pid_, number);
}

Finished Child::Wait() {
  int status = 0;
  waitpid(pid_, &status, 0);
  pid_ = -1;
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), streams_.Read("out"),
          Errors()};
}

bool Eventually(const std::function<bool()>& condition) {
  for (int i = 0; i < 6000; ++i) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

std::string Python() {
  const char* chosen = std::getenv("AUTOTUNE_TEST_PYTHON");
  return chosen != nullptr ? chosen : "python3";
}

Words Spaced(const std::string& line) {
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

}  // namespace autotune::testing
