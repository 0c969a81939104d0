#include <fmt/core.h>
#include <process.h>

#include <cstdlib>
#include <memory>
#include <sstream>
#include <thread>

#include "core/model/error.h"
#include "core/model/text.h"
#include "core/platform/windows/system.h"

namespace gpuline {

namespace fs = std::filesystem;
using windows::Handle;

namespace {

/// Process ids mean the same where this does.
std::string machineName() {
  std::array<char, 256> name{};
  DWORD size = name.size();
  return GetComputerNameExA(ComputerNamePhysicalDnsHostname, name.data(), &size) != 0 ? name.data() : "";
}

/// Which a reused pid does not repeat.
std::uint64_t creationTime(HANDLE process) {
  FILETIME created{}, ignored{};
  GetProcessTimes(process, &created, &ignored, &ignored, &ignored);
  return std::uint64_t{created.dwHighDateTime} << 32 | created.dwLowDateTime;
}

std::wstring joined(const std::vector<std::string>& words, char ending) {
  std::string text;
  for (const std::string& word : words) text += word + ending;
  return windows::widen(text);
}

}  // namespace

fs::path ownProgram() {
  return windows::filledBy(
      [](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(nullptr, buffer, size); });
}

std::string ownProcessIdentity() {
  const std::string machine = machineName();
  if (machine.empty()) return {};
  return fmt::format("{} {} {}", machine, GetCurrentProcessId(), creationTime(GetCurrentProcess()));
}

std::optional<bool> isRunning(const std::string& identity) {
  std::istringstream fields(identity);
  std::string machine;
  DWORD pid = 0;
  std::uint64_t created = 0;
  if (!(fields >> machine >> pid >> created) || machine != machineName()) return std::nullopt;
  const Handle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE, pid));
  if (!process) return GetLastError() == ERROR_INVALID_PARAMETER ? std::optional(false) : std::nullopt;
  return creationTime(process.get()) == created && WaitForSingleObject(process.get(), 0) == WAIT_TIMEOUT;
}

std::string typedArgument(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"&|<>^()") == std::string::npos) return word;
  // A backslash is special only in a run that ends at a quote, where each is doubled.
  std::string quoted = "\"";
  std::size_t backslashes = 0;
  for (const char character : word) {
    if (character == '"') quoted.append(backslashes + 1, '\\');
    backslashes = character == '\\' ? backslashes + 1 : 0;
    quoted += character;
  }
  return quoted.append(backslashes, '\\') + '"';
}

std::optional<fs::path> windows::findOnPath(const std::string& name) {
  std::wistringstream folders(
      filledBy([](wchar_t* buffer, DWORD size) { return GetEnvironmentVariableW(L"PATH", buffer, size); }));
  for (std::wstring folder; std::getline(folders, folder, L';');) {
    std::erase(folder, L'"');
    fs::path file = fs::path(folder) / (name + ".exe");
    // The C library cannot stat an app's alias, which wsl.exe may be.
    if (!folder.empty() && GetFileAttributesW(file.c_str()) != INVALID_FILE_ATTRIBUTES) return file;
  }
  return std::nullopt;
}

Handle windows::startProgram(const ProgramRequest& request) {
  const auto fail = [&] {
    const std::string cause = lastError().message();
    throw Error(fmt::format("Cannot start {}: {}.", printable(request.file.string()), cause));
  };
  std::array<Handle, 3> streams;
  std::vector<HANDLE> inherited;
  for (std::size_t i = 0; i < streams.size(); ++i) {
    HANDLE copy = nullptr;
    if (DuplicateHandle(GetCurrentProcess(), request.streams[i], GetCurrentProcess(), &copy, 0, TRUE,
                        DUPLICATE_SAME_ACCESS) == 0)
      continue;
    streams[i] = Handle(copy);
    inherited.push_back(copy);
  }
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> room(size);
  STARTUPINFOEXW startup{{.cb = sizeof startup,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = streams[0].get(),
                          .hStdOutput = streams[1].get(),
                          .hStdError = streams[2].get()},
                         reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data())};
  if (InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size) == 0) fail();
  const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&DeleteProcThreadAttributeList)> attributes(
      startup.lpAttributeList, DeleteProcThreadAttributeList);
  if (!inherited.empty() &&
      UpdateProcThreadAttribute(attributes.get(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited.data(),
                                inherited.size() * sizeof(HANDLE), nullptr, nullptr) == 0)
    fail();

  std::vector<std::string> words = request.arguments;
  for (std::string& word : words) word = typedArgument(word);
  std::wstring line = joined(words, ' ');
  std::wstring environment = request.environment ? joined(*request.environment, '\0') + L'\0' : L"";
  PROCESS_INFORMATION started{};
  if (CreateProcessW(request.file.c_str(), line.data(), nullptr, nullptr, inherited.empty() ? FALSE : TRUE,
                     request.flags | EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT,
                     request.environment ? environment.data() : nullptr,
                     request.directory.empty() ? nullptr : request.directory.c_str(), &startup.StartupInfo,
                     &started) == 0)
    fail();
  CloseHandle(started.hThread);
  return Handle(started.hProcess);
}

int windows::waitForProgram(const Handle& process, const Progress& progress) {
  try {
    while (WaitForSingleObject(process.get(), 20) == WAIT_TIMEOUT) {
      if (progress) progress(-1);
    }
  } catch (...) {
    TerminateProcess(process.get(), 1);
    WaitForSingleObject(process.get(), INFINITE);
    throw;
  }
  if (progress) progress(-1);  // Ctrl-C reaches the child too, and is no failure of its own.
  DWORD status = 0;
  GetExitCodeProcess(process.get(), &status);
  return static_cast<int>(status);
}

std::optional<int> runProgram(const std::vector<std::string>& command, const fs::path& log,
                              const Progress& progress) {
  const std::optional<fs::path> file = windows::findOnPath(command.front());
  if (!file) return std::nullopt;
  const Handle input = windows::openShared("NUL", GENERIC_READ);
  const Handle output = windows::openShared(log, GENERIC_WRITE, CREATE_ALWAYS);
  if (!output) {
    const std::string cause = windows::lastError().message();
    throw Error(fmt::format("Cannot open {}: {}.", log.string(), cause));
  }
  return windows::waitForProgram(windows::startProgram({.file = *file,
                                                        .arguments = command,
                                                        .streams = {input.get(), output.get(), output.get()},
                                                        .flags = CREATE_NO_WINDOW}),
                                 progress);
}

std::size_t usableCores() { return std::thread::hardware_concurrency(); }

void exitProcess(int status) {
  // ExitProcess kills the other threads and then unloads the C++ library, which waits for good on a lock that
  // one of them held.
  _cexit();
  TerminateProcess(GetCurrentProcess(), status);
  std::_Exit(status);
}

void shareOneHeap() {}  // Here they always do.

void keepFreedMemory() {}

}  // namespace gpuline
