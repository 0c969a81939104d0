#include "collector/host/diagnose/start_problems.h"

#include <elf.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "collector/host/system/exit_status.h"
#include "collector/host/system/proc.h"
#include "collector/wire/system_text.h"
#include "core/model/text.h"

namespace gpuline::host {
namespace {

namespace fs = std::filesystem;

bool isRunnable(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
}

bool isFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::string withoutStrayMarks(std::string text) {
  constexpr auto kMarks =
      std::to_array<std::string_view>({" ", "\t", "\r", "\n", "\"", "'", "“", "”", "‘", "’", "\u00A0"});
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view mark : kMarks) {
      if (text.starts_with(mark)) text.erase(0, mark.size());
      if (text.ends_with(mark)) text.erase(text.size() - mark.size());
    }
  }
  return text;
}

Fix runInstead(const std::string& program) {
  return {Fix::Setting::Program, program, "Run " + program + " instead"};
}

/// "source file" or "project file"; empty for anything else.
std::string_view buildInputKind(const fs::path& file) {
  constexpr auto kSources =
      std::to_array<std::string_view>({".cu", ".cuh", ".cpp", ".cc", ".cxx", ".c", ".h", ".hpp", ".f", ".f90",
                                       ".F90", ".cuf", ".ptx", ".rs", ".go"});
  constexpr auto kProjects =
      std::to_array<std::string_view>({".sln", ".vcxproj", ".vcproj", ".csproj", ".cmake", ".pro", ".project",
                                       ".cproject", ".ninja", "Makefile", "CMakeLists.txt"});
  const auto among = [&](const auto& list) {
    return std::any_of(list.begin(), list.end(), [&](std::string_view known) {
      return file.extension().native() == known || file.filename().native() == known;
    });
  };
  return among(kSources) ? "source file" : among(kProjects) ? "project file" : "";
}

std::string interpreterOf(const std::string& head) {
  if (!head.starts_with("#!")) return {};
  const std::size_t start = std::min(head.find_first_not_of(" \t", 2), head.size());
  return head.substr(start, head.find_first_of(" \t\n", start) - start);
}

Diagnosis explainBuildInput(const std::string& name, const fs::path& file) {
  Diagnosis diagnosis{"not-executable", std::nullopt,
                      fmt::format("{} is a {}, not a program.", shellQuote(name), buildInputKind(file)),
                      "Build it, and record the program that the build makes."};
  for (const char* folder : {".", "build", "bin", "build/bin", "../build", "../bin"}) {
    const fs::path built = (file.parent_path() / folder / file.stem()).lexically_normal();
    if (built == file || !isRunnable(built)) continue;
    diagnosis.advice =
        fmt::format("Record the program that is built from it, perhaps {}.", shellQuote(built.native()));
    diagnosis.fix = runInstead(built);
    break;
  }
  return diagnosis;
}

StartFailure notExecutable(std::string message, std::string advice) {
  return {{"not-executable", std::nullopt, std::move(message), std::move(advice)}, kStatusNotExecutable};
}

StartFailure explainFormat(const std::string& quoted, const fs::path& file, const std::string& head) {
  if (file.extension() == ".py" || file.extension() == ".sh") {
    return notExecutable(
        quoted + " is a script that needs its interpreter.",
        fmt::format("Record `{} {}`.", file.extension() == ".py" ? "python3" : "sh", quoted));
  }
  if (head.starts_with("MZ")) {
    return notExecutable(quoted + " is a Windows program.", "Build it for Linux.");
  }
  if (head.starts_with(ELFMAG)) {
    return notExecutable(
        quoted + " is an object file, or a program for another kind of processor.",
        fmt::format("See what `file {}` says, and link the program for this machine.", quoted));
  }
  return notExecutable(quoted + " is neither a program nor a script.",
                       "Record the program that reads this file.");
}

}  // namespace

std::optional<StartFailure> checkDirectory(const RecordSpec& spec) {
  const fs::path& directory = spec.directory;
  if (directory.empty() || (isFolder(directory) && access(directory.c_str(), X_OK) == 0)) return std::nullopt;
  const std::string reason =
      access((directory / ".").c_str(), X_OK) != 0 ? std::strerror(errno) : "Not a directory";
  Diagnosis diagnosis{
      "bad-directory", std::nullopt,
      fmt::format("The program cannot run in {}: {}.", shellQuote(directory.native()), reason),
      "Choose a working directory that exists and that you may enter."};
  if (const std::string trimmed = withoutStrayMarks(directory); trimmed != directory && isFolder(trimmed)) {
    diagnosis.advice = fmt::format("Its name has stray spaces or quotes. {} exists.", shellQuote(trimmed));
    diagnosis.fix = Fix{Fix::Setting::Directory, trimmed, "Run in " + trimmed};
  }
  return StartFailure{diagnosis, kStatusOwnFailure};
}

std::optional<fs::path> locateProgram(const std::string& name, const fs::path& directory,
                                      const Environment& environment) {
  if (name.empty()) return std::nullopt;
  std::error_code error;
  const fs::path base = fs::absolute(directory.empty() ? "." : directory, error);
  if (name.find('/') != std::string::npos) {
    // A file behind a folder that we may not enter is there to be explained too.
    return fs::exists(base / name, error) || error == std::errc::permission_denied
               ? std::optional(base / name)
               : std::nullopt;
  }
  std::optional<fs::path> found;
  for (const std::string& folder :
       wire::splitAt(environment.get("PATH").value_or("/bin:/usr/bin") + ":", ':')) {
    fs::path file = base / folder / name;
    if (isRunnable(file)) return file;
    if (!found && fs::is_regular_file(file, error)) found = file;
  }
  return found;
}

StartFailure explainNotFound(const RecordSpec& spec, const Environment& environment) {
  const std::string& name = spec.command.front();
  const std::string quoted = shellQuote(name);
  const bool searched = name.find('/') == std::string::npos;
  std::error_code ignored;
  const fs::path base = fs::absolute(spec.directory / ".", ignored).lexically_normal().parent_path();
  Diagnosis diagnosis{"not-found", std::nullopt,
                      searched ? fmt::format("There is no program {} on the PATH.", quoted)
                      : name.starts_with('/')
                          ? fmt::format("{} does not exist.", quoted)
                          : fmt::format("{} does not exist in {}.", quoted, base.native()),
                      "Check its spelling, and that it has been built or installed."};
  const auto offer = [&](const std::string& program, std::string_view why) {
    if (diagnosis.fix || !locateProgram(program, spec.directory, environment)) return;
    diagnosis.advice = fmt::format("{} Run {} instead.", why, shellQuote(program));
    diagnosis.fix = runInstead(program);
  };
  const std::string trimmed = withoutStrayMarks(name);
  if (searched && !buildInputKind(name).empty() && fs::exists(base / name, ignored)) {
    return {explainBuildInput(name, base / name), kStatusNotExecutable};
  }
  offer(trimmed, "Its name has stray spaces or quotes.");
  if (searched && isRunnable(base / trimmed))
    offer("./" + trimmed, "It is in the working directory, which is not on the PATH.");
  if (const fs::path here = fs::absolute(trimmed, ignored); isRunnable(here)) {
    offer(here.lexically_normal(),
          "A relative path starts from the program's working directory, not from yours.");
  }
  if (const std::string first = trimmed.substr(0, trimmed.find(' '));
      !diagnosis.fix && first != trimmed && locateProgram(first, spec.directory, environment)) {
    diagnosis.advice = fmt::format(
        "{} exists. Give its arguments as separate words, not in one pair of quotes.", shellQuote(first));
  }
  return {diagnosis, kStatusNotFound};
}

StartFailure explainExecError(const RecordSpec& spec, const fs::path& file, int error) {
  const std::string& name = spec.command.front();
  const std::string quoted = shellQuote(name);
  const std::string head = readStart(file, 256);
  if (isFolder(file))
    return notExecutable(quoted + " is a folder, not a program.", "Record a program inside it.");
  if (!buildInputKind(file).empty())
    return {explainBuildInput(name, file.lexically_normal()), kStatusNotExecutable};
  if (error != EACCES && checkLineEnds(file)) return {*checkLineEnds(file), kStatusNotExecutable};
  if (error == ENOEXEC) return explainFormat(quoted, file, head);

  if (const std::string interpreter = interpreterOf(head); error == ENOENT && !interpreter.empty()) {
    return {{"not-found", std::nullopt,
             fmt::format("{} is a script for {}, which does not exist.", quoted, shellQuote(interpreter)),
             "Install that interpreter, or correct the script's first line."},
            kStatusNotFound};
  }
  if (error == ENOENT) {
    return {
        {"missing-library", std::nullopt, quoted + " exists, but the dynamic loader that it names does not.",
         fmt::format("It was built for another system. `readelf -l {}` shows the loader.", quoted)},
        kStatusNotFound};
  }
  if (struct stat status{};
      error == EACCES && stat(file.c_str(), &status) == 0 && (status.st_mode & 0111) == 0) {
    if (head.starts_with(ELFMAG) || head.starts_with("#!")) {
      return notExecutable(quoted + " is not marked as executable.",
                           fmt::format("Run `chmod +x {}`.", quoted));
    }
    return explainFormat(quoted, file, head);
  }
  return notExecutable(fmt::format("{} cannot be run: {}.", quoted, std::strerror(error)),
                       error == EACCES
                           ? "Check its permissions, and that its file system is not mounted noexec."
                           : "Check that it runs without gpuline.");
}

bool isPlainScript(const fs::path& file) {
  const std::string head = readStart(file, 256);
  return buildInputKind(file).empty() && file.extension() != ".py" && head.find('\0') == std::string::npos &&
         !head.starts_with("#!") && !head.starts_with("MZ") && !head.starts_with(ELFMAG);
}

std::optional<Diagnosis> checkLineEnds(const fs::path& file) {
  const std::string head = readStart(file, 256);
  const std::string_view firstLine = std::string_view(head).substr(0, head.find('\n'));
  if (!firstLine.starts_with("#!") || !firstLine.ends_with('\r')) return std::nullopt;
  const std::string quoted = shellQuote(file.lexically_normal().native());
  return Diagnosis{"not-executable", std::nullopt,
                   quoted + " has Windows line ends (CRLF), so its #! line ends in a carriage return.",
                   fmt::format("Convert it: sed -i 's/\\r$//' {}", quoted)};
}

}  // namespace gpuline::host
