#include "tests/support/process.h"

#include <thread>

namespace gpuline::test {

std::vector<std::string> environmentWith(char** inherited, const RunOptions& options) {
  std::vector<std::string> entries;
  for (char** entry = inherited; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!options.environment.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : options.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::string Child::outputSoFar() const { return readFile(files_ / "out"); }

std::string Child::errorsSoFar() const { return readFile(files_ / "err"); }

RunResult run(const std::vector<std::string>& command, const RunOptions& options) {
  return Child(command, options).wait();
}

RunResult runGpuline(std::vector<std::string> arguments, const RunOptions& options) {
  arguments.insert(arguments.begin(), gpulineProgram().string());
  return run(arguments, options);
}

bool eventually(const std::function<bool()>& condition, std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace gpuline::test
