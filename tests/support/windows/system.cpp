#include "tests/support/system.h"

#include <cstdlib>
#include <stdexcept>

#include "core/platform/windows/system.h"
#include "tests/support/process.h"

namespace gpuline::test {

std::filesystem::path testProgram() { return ownProgram(); }

void setVariable(const std::string& name, const std::string& value) {
  _putenv_s(name.c_str(), value.c_str());
}

std::shared_ptr<void> limitOpenFiles(std::size_t /*most*/) { return nullptr; }

Child::Child(const std::vector<std::string>& command, const RunOptions& options) {
  const windows::Handle input =
      windows::openShared(options.input.empty() ? "NUL" : options.input, GENERIC_READ);
  const windows::Handle out = windows::openShared(files_ / "out", GENERIC_WRITE, CREATE_NEW);
  const windows::Handle err = windows::openShared(files_ / "err", GENERIC_WRITE, CREATE_NEW);
  const std::filesystem::path file = command.front();
  windows::Handle process = windows::startProgram(
      {.file = file.has_parent_path() ? file : windows::findOnPath(command.front()).value_or(file),
       .arguments = command,
       .environment = environmentWith(_environ, options),
       .directory = options.directory,
       .streams = {input.get(), out.get(), err.get()}});
  pid_ = GetProcessId(process.get());
  handle_.reset(process.release(), CloseHandle);
}

Child::~Child() {
  if (reaped_) return;
  TerminateProcess(handle_.get(), 1);
  WaitForSingleObject(handle_.get(), INFINITE);
}

RunResult Child::wait(std::chrono::seconds limit) {
  reaped_ = WaitForSingleObject(handle_.get(), limit.count() * 1000) == WAIT_OBJECT_0;
  if (!reaped_) throw std::runtime_error("the program did not end; its errors so far:\n" + errorsSoFar());
  DWORD status = 0;
  GetExitCodeProcess(handle_.get(), &status);
  return {static_cast<int>(status), outputSoFar(), errorsSoFar()};
}

}  // namespace gpuline::test
