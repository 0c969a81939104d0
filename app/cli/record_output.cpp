#include "app/cli/record_output.h"

#include <unistd.h>

#include <algorithm>

#include "app/cli/record_guard.h"
#include "collector/host/launch/own_rank.h"
#include "collector/host/system/proc.h"
#include "core/io/files.h"
#include "core/model/error.h"
#include "core/store/catch_up.h"
#include "core/store/part.h"

namespace gpuline::cli {
namespace {

namespace fs = std::filesystem;

/// None for a job of one.
std::optional<host::Rank> rankAmongOthers() {
  const std::optional<host::Rank> rank = host::ownRank();
  return rank && rank->worldSize != 1 ? rank : std::nullopt;
}

/// What all ranks of one launch agree on, and other launches differ in.
std::string launchName() {
  if (const std::string step = host::ownVariable("SLURM_STEP_ID"); !step.empty())
    return withPlainCharacters(host::ownVariable("SLURM_JOB_ID") + "-" + step);
  for (const char* name : {"OMPI_MCA_ess_base_jobid", "PMIX_NAMESPACE", "TORCHELASTIC_RUN_ID"}) {
    const std::string id = withPlainCharacters(host::ownVariable(name));
    if (!id.empty() && id != "none") return id;
  }
  return "ranks";
}

void makeFolder(const fs::path& folder) {
  std::error_code error;
  std::error_code ignored;
  fs::create_directories(folder, error);
  if (folder.empty() || fs::is_directory(folder, ignored)) return;  // Another rank may have made it.
  throw Error("Cannot create the folder " + folder.string() + " for the sessions: " + error.message() +
              ". Choose another with -o.");
}

std::string rankFile(std::uint32_t rank) { return "rank-" + std::to_string(rank) + ".gpuline"; }

/// The ranks of an earlier, larger job would otherwise open as part of this one.
void removeSurplusRanks(const fs::path& folder, std::uint32_t worldSize) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    const auto rank =
        static_cast<std::uint32_t>(name.size() > 5 ? std::strtoul(name.c_str() + 5, nullptr, 10) : 0);
    if (rank < worldSize || name != rankFile(rank)) continue;
    refuseLiveSession(entry.path());
    fs::remove(entry.path(), ignored);
    fs::remove(journalOf(entry.path()), ignored);
  }
}

std::unique_ptr<SessionWriter> createUnderFreeName(RecordSpec& spec, WriterOptions writing) {
  writing.replace = false;
  const fs::path first = sessionStem(spec.command) + ".gpuline";
  while (true) {
    spec.output = firstFreeName(first);
    try {
      return SessionWriter::create(spec.output, writing);
    } catch (const Error&) {
      if (!nameIsTaken(spec.output)) throw;  // Otherwise another recorder was quicker.
    }
  }
}

/// A rank's copy goes into a folder below, or it would open as one more rank.
fs::path freeCopyName(const fs::path& file) {
  for (int number = 1;; ++number) {
    const std::string saved = "saved-" + std::to_string(number);
    fs::path copy = rankAmongOthers()
                        ? file.parent_path() / saved / file.filename()
                        : file.parent_path() / (file.stem().native() + "-" + saved + ".gpuline");
    if (nameIsTaken(copy)) continue;
    makeFolder(copy.parent_path());
    return copy;
  }
}

}  // namespace

NameFacts ownNameFacts() {
  // Whoever writes %r means even a RANK that no launcher has set.
  return {host::hostName(), getpid(), wire::findRank(wire::ownVariable).value_or(wire::Rank{}).number};
}

std::unique_ptr<SessionWriter> createSession(RecordSpec& spec, WriterOptions writing) {
  const std::optional<host::Rank> rank = rankAmongOthers();
  if (spec.output.empty() && !rank) return createUnderFreeName(spec, std::move(writing));
  const ExpandedName name = spec.output.empty() ? ExpandedName{sessionStem(spec.command) + "-" + launchName()}
                                                : expandName(spec.output, ownNameFacts());
  fs::path file = name.text;
  if (rank && !name.differsByRank) file /= rankFile(rank->number);
  if (file != spec.output) makeFolder(file.parent_path());
  if (writing.replace) {
    refuseOwnFiles(spec, file);
    refuseLiveSession(file);
  }
  if (rank && !name.differsByRank && writing.replace && rank->number == 0 && rank->worldSize != 0)
    removeSurplusRanks(name.text, rank->worldSize);
  spec.output = file;
  return SessionWriter::create(file, writing);
}

host::SessionFile describeSessionFile(SessionWriter& writer) {
  return {[&writer] { return writer.path(); },
          [&writer](fs::path copy, const std::function<void()>& meanwhile) {
            const fs::path file = writer.path();
            if (copy.empty()) copy = freeCopyName(file);
            if (std::error_code ignored; fs::is_directory(copy, ignored)) copy /= file.filename();
            if (std::error_code ignored; fs::exists(copy, ignored))
              throw Error(quotedPath(copy) + " already exists. Choose another name.");
            writer.saveCopy(copy, false, meanwhile);
            return copy;
          },
          [&writer] {
            return [&writer, catchUp = CatchUp()]() mutable {
              writer.path();  // Follows a rename.
              return catchUp.next(*writer.part());
            };
          }};
}

std::string currentName(SessionWriter& writer, const std::string& output) {
  std::error_code ignored;
  const fs::path file = writer.path();
  return fs::weakly_canonical(fs::absolute(output, ignored), ignored) == file ? output : file.string();
}

bool speaksForJob() { return rankAmongOthers().value_or(host::Rank{}).number == 0; }

}  // namespace gpuline::cli
