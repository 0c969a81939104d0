#include <CLI/CLI.hpp>
#include <ostream>

#include "app/cli/analysis_command.h"
#include "app/cli/outputs.h"
#include "app/cli/terminal.h"
#include "core/load/folder.h"
#include "core/model/error.h"
#include "core/report/analyses/ranks.h"

#ifdef GPULINE_CAPTURE
#include "app/cli/record_output.h"
#endif

namespace gpuline::cli {
namespace {

struct DigestFlags {
  std::string digest;
  bool force = false;
};

/// Nothing unless the arguments are digests, or folders of them.
std::vector<RankDigest> readDigests(const std::vector<std::string>& arguments) {
  std::vector<RankDigest> digests;
  std::string other;
  for (const std::string& argument : arguments) {
    std::error_code ignored;
    const bool folder = std::filesystem::is_directory(argument, ignored);
    for (const auto& file : folder ? candidatesIn(argument) : std::vector<std::filesystem::path>{argument}) {
      if (!std::filesystem::is_regular_file(file, ignored) || !isDigestFile(readHead(file, 32))) {
        if (!folder) other = argument;
        continue;
      }
      for (RankDigest& digest :
           parseDigestFile(readHead(file, std::filesystem::file_size(file)), quotedPath(file))) {
        digests.push_back(std::move(digest));
      }
    }
  }
  if (!digests.empty() && !other.empty())
    throw Error(quotedPath(other) +
                " is not a digest, but the other files are. Make a digest of it with --digest.");
  return digests;
}

void writeDigest(std::vector<std::string> files, DigestFlags arguments) {
#ifdef GPULINE_CAPTURE
  for (std::string& file : files) file = expandedName(file);
  arguments.digest = expandedName(arguments.digest);
#endif
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(arguments.digest).parent_path(), ignored);
  refuseInputAsOutput(files, arguments.digest);
  PendingOutput output(arguments.digest, arguments.force);
  const SessionPtr session = loadArguments(files);
  warnIfPartial(*session);
  TerminalProgress progress("Digesting");
  const std::vector<RankDigest> digests = digestRanks(*session, {.progress = progress.callback()});
  writeStream(output, [&](std::ostream& out) {
    out << digestFileText(digests, session->run().unixOffset.value_or(0));
  });
  output.publish();
}

bool compareDigests(const AnalysisCommand& arguments) {
  std::vector<RankDigest> digests = readDigests(arguments.files);
  if (digests.empty()) return false;
  if (arguments.scope.given())
    throw Error(
        "Digests hold no events, so no part of them can be chosen. Give the sessions or traces instead.");
  arguments.output.print(rankReport(compareRanks(std::move(digests)), arguments.rows, arguments.output.json));
  return true;
}

}  // namespace

void addDigests(CLI::App& command, AnalysisCommand& arguments) {
  auto flags = std::make_shared<DigestFlags>();
  command.get_option("FILE")->description("Sessions, traces, digests or a folder of them");
  CLI::Option* digest = command
                            .add_option("--digest", flags->digest,
                                        "Only write a digest, the small file that is needed to compare "
                                        "ranks. Here and in FILE, %r stands for this task's rank")
                            ->type_name("OUT");
  for (const auto* others : {&arguments.output.formats, &arguments.scope.options}) {
    for (CLI::Option* other : *others) digest->excludes(other);
  }
  command.add_flag("--force", flags->force, "Replace the digest if it exists")->needs(digest);
  arguments.runInstead = [&arguments, flags] {
    if (flags->digest.empty()) return compareDigests(arguments);
    writeDigest(arguments.files, *flags);
    return true;
  };
}

}  // namespace gpuline::cli
