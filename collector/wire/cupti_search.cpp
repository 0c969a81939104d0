#include "collector/wire/cupti_search.h"

#include <glob.h>
#include <unistd.h>

#include <algorithm>

namespace gpuline::wire {
namespace {

std::string escapedForGlob(std::string_view path) {
  std::string escaped;
  for (const char c : path) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

/// The folder above the one that holds this program.
std::string prefixOf(const std::string& program) { return program.substr(0, program.rfind('/')) + "/.."; }

class CuptiFinder {
 public:
  explicit CuptiFinder(int major) : soname_(cuptiSoname(major)) {}

  /// `pattern` goes below `folder`, and may hold wildcards. Of several matches the last, the newest, comes
  /// first.
  void look(const std::string& folder, const std::string& pattern = "") {
    if (folder.empty()) return;
    glob_t matches{};
    if (glob((escapedForGlob(folder) + pattern + "/" + soname_).c_str(), 0, nullptr, &matches) == 0) {
      for (std::size_t i = matches.gl_pathc; i-- > 0;) {
        const std::string path = matches.gl_pathv[i];
        if (std::find(found.begin(), found.end(), path) == found.end()) found.push_back(path);
      }
    }
    globfree(&matches);
  }

  void lookInToolkit(const std::string& root, const std::string& pattern = "") {
    for (const char* place : {"/extras/CUPTI/lib64", "/lib64", "/lib", "/targets/*/lib"}) {
      look(root, pattern + place);
    }
  }

  void lookInPackages(const std::string& folder, const std::string& pattern = "") {
    look(folder, pattern + "/nvidia/cu1[23]/lib");
    look(folder, pattern + "/nvidia/cuda_cupti/lib");
  }

  /// `python` names the folder of one version, or of any.
  void lookInWheels(const std::string& prefix, const std::string& python = "python3*",
                    const std::string& pattern = "") {
    for (const char* libraries : {"/lib/", "/lib64/"})
      lookInPackages(prefix, (pattern + libraries).append(python).append("/*-packages"));
  }

  void lookInUsersWheels(const VariableLookup& variable, const std::string& python = "python3*") {
    lookInWheels(variable("PYTHONUSERBASE"), python);
    if (const std::string home = variable("HOME"); !home.empty()) lookInWheels(home + "/.local", python);
  }

  std::vector<std::string> found;

 private:
  std::string soname_;
};

}  // namespace

std::string cuptiSoname(int major) { return "libcupti.so." + std::to_string(major); }

std::vector<std::string> findCupti(int major, const std::vector<std::string>& libraryFolders,
                                   const VariableLookup& variable) {
  CuptiFinder finder(major);
  for (const std::string& folder : libraryFolders) {
    for (const char* place : {"", "/../../cuda_cupti/lib", "/../extras/CUPTI/lib64"})
      finder.look(folder, place);
  }
  for (const std::string& folder : splitAt(variable("LD_LIBRARY_PATH"), ':')) finder.look(folder);

  const std::vector<std::string> path = splitAt(variable("PATH"), ':');
  finder.lookInWheels(variable("VIRTUAL_ENV"));
  for (const std::string& folder : path) {
    if (exists(folder + "/../pyvenv.cfg")) finder.lookInWheels(folder + "/..");
  }
  finder.lookInToolkit(variable("CONDA_PREFIX"));
  finder.lookInWheels(variable("CONDA_PREFIX"));

  finder.lookInToolkit(variable("CUDA_HOME"));
  finder.lookInToolkit(variable("CUDA_PATH"));
  for (const std::string& folder : path) {
    if (access((folder + "/nvcc").c_str(), X_OK) == 0) finder.lookInToolkit(folder + "/..");
  }
  finder.lookInToolkit("/usr/local/cuda");
  finder.lookInToolkit("/usr/local", "/cuda-*");
  finder.lookInToolkit("/opt/cuda");
  finder.look("/usr/lib", "/*-linux-gnu");

  // Wherever else `pip install` may have put it.
  for (const std::string& folder : splitAt(variable("PYTHONPATH"), ':')) finder.lookInPackages(folder);
  finder.lookInUsersWheels(variable);
  for (const std::string& folder : path) {
    if (!exists(folder + "/python3")) continue;
    finder.lookInWheels(folder + "/..", "python3*", folder.ends_with("/shims") ? "/versions/*" : "");
  }
  finder.lookInWheels("/usr/local");
  return finder.found;
}

std::vector<std::string> findPythonsCupti(int major, const Python& python, const VariableLookup& variable) {
  const std::string version = python.executable.substr(python.executable.rfind('/') + 1);
  if (!version.starts_with("python")) return {};
  const std::string folder = version.starts_with("python3.") ? escapedForGlob(version) : "python3*";
  std::string invoked = python.invokedAs;
  for (const std::string& entry : splitAt(variable("PATH"), ':')) {
    const std::string candidate = (entry + "/").append(invoked);
    if (invoked.find('/') == std::string::npos && exists(candidate)) invoked = candidate;
  }

  // In the order of sys.path. A virtual environment is known only by the path that Python was started with.
  CuptiFinder finder(major);
  for (const std::string& entry : splitAt(variable("PYTHONPATH"), ':')) finder.lookInPackages(entry);
  if (const std::string settings = fileStart(prefixOf(invoked) + "/pyvenv.cfg"); !settings.empty()) {
    finder.lookInWheels(prefixOf(invoked), folder);
    if (settings.find("include-system-site-packages = true") == std::string::npos) return finder.found;
  }
  finder.lookInUsersWheels(variable, folder);
  finder.lookInWheels(prefixOf(python.executable) + "/local", folder);
  finder.lookInWheels(prefixOf(python.executable), folder);
  return finder.found;
}

std::string cuptiFailureText(const std::string& call, const char* meaning, int result) {
  return call + " returned " + (meaning != nullptr ? meaning : "an unknown error") + " (" +
         std::to_string(result) + ")";
}

}  // namespace gpuline::wire
