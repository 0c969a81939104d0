#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "core/model/progress.h"
#include "core/model/time_span.h"

// The few things that core needs and standard C++ lacks. Each system has a folder beside this file.
namespace gpuline {

/// Use these two, and not std::filesystem's, which on Windows take `\\server\share` for a local folder.
std::filesystem::path absolutePath(const std::filesystem::path& path);
/// Absolute, and without links as far as it exists.
std::filesystem::path resolvedPath(const std::filesystem::path& path);

/// The file that this process runs.
std::filesystem::path ownProgram();

enum class UserFolder { Cache, State };
/// gpuline's folder of that kind, which need not exist yet. Empty if the user has no place for it.
std::filesystem::path userFolder(UserFolder kind);

/// The environment variable that says where temporary files go.
const char* temporaryFolderVariable();

/// Makes an empty file, and fails if the name is taken.
std::error_code createNewFile(const std::filesystem::path& path);

/// Gives a file the name `to`, even if it or the one that it replaces is open. Without `replace`, it fails if
/// the name is taken, and the file may keep its old name too.
std::error_code moveFile(const std::filesystem::path& from, const std::filesystem::path& to, bool replace);

/// Changes whenever the file does, even if its size and time of modification are put back.
std::string fileStamp(const std::filesystem::path& path);

/// How many cores this process may run on.
std::size_t usableCores();

/// How many files this process may have open at once.
std::size_t openFileLimit();

/// A file that is kept open for reading, and so stays the same one whatever happens to its name.
class HeldFile {
 public:
  /// Throws std::system_error.
  explicit HeldFile(const std::filesystem::path& path);
  HeldFile(HeldFile&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  HeldFile& operator=(HeldFile&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~HeldFile();

  std::uint64_t size() const;
  /// Less than `length` at the end of the file, and nothing where it cannot be read.
  std::string read(std::uint64_t offset, std::size_t length) const;
  bool isAt(const std::filesystem::path& path) const;
  /// `find` follows the link by which the file was opened. This moves to another, if that leads to the same
  /// file.
  void reopenAs(const std::filesystem::path& path);
  /// Its name now. Nothing if it has been removed, or the system does not tell.
  std::optional<std::filesystem::path> find() const;

 private:
  int descriptor_;
};

/// While this lives, a signal that ends the process, such as SIGHUP, removes the file first.
class RemovedOnSignal {
 public:
  explicit RemovedOnSignal(const std::filesystem::path& path);
  ~RemovedOnSignal();
  RemovedOnSignal(const RemovedOnSignal&) = delete;
  RemovedOnSignal& operator=(const RemovedOnSignal&) = delete;

 private:
  std::string path_;
};

/// Names this process for as long as the machine runs, or is empty where the system cannot.
/// Without file locks, it is how a reader tells a recording in progress from an interrupted one.
std::string ownProcessIdentity();
/// Unknown for a process of another machine or container.
std::optional<bool> isRunning(const std::string& identity);

Time unixNow();

/// A word as it is typed in a command on this system.
std::string typedArgument(const std::string& word);

/// Runs a program from PATH, without a shell, with its output in the file `log`, and gives its exit status.
/// No value if there is no such program. It is ended if `progress` throws.
std::optional<int> runProgram(const std::vector<std::string>& command, const std::filesystem::path& log,
                              const Progress& progress);

/// Makes a folder that only this user can enter, with any that are missing above it, or closes one that is
/// there. False if it or the place for it is another user's, or the file system keeps no permissions.
bool makePrivateFolder(const std::filesystem::path& path);

/// Why `pattern` is no POSIX extended regular expression, in the words of the C library that will match it.
std::optional<std::string> extendedRegexError(const std::string& pattern);
/// Tells whether a text has a match of such a pattern. Throws Error if it is none.
std::function<bool(const std::string&)> extendedRegexSearch(const std::string& pattern);

/// Ends the process as returning from main would.
[[noreturn]] void exitProcess(int status);

/// Has all threads allocate from one heap. With one each, what a thread has freed is of no use to the next,
/// and a program with many short-lived tasks holds far more memory than it uses.
void shareOneHeap();
/// Has the heap keep some megabytes that are freed. Else work that decodes block after block gives its memory
/// back each time, and faults it in again.
void keepFreedMemory();

}  // namespace gpuline
