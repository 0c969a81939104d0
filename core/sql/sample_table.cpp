#include "core/sql/sample_table.h"

#include <ranges>

#include "core/analysis/host/stack_walker.h"

namespace gpuline {
namespace {

void insertStack(Statement& insert, const CallSite& site) {
  const CallSite& innermost = site.innermost();
  std::vector<const CodeFrame*> frames;
  for (const CallSite* outer = &innermost; outer != nullptr; outer = outer->caller)
    frames.push_back(outer->frame);
  std::string stack;
  for (const CodeFrame* frame : std::views::reverse(frames))
    stack.append(stack.empty() ? "" : ";").append(frame->label);
  const CodeFrame& frame = *innermost.frame;
  const std::string_view state = site.frame->role == FrameRole::GilWait ? "gil_wait"
                                 : site.frame->waits                    ? "blocked"
                                                                        : "running";
  insert.run({std::int64_t{site.index}, frame.label, sqlText(frame.source.file), sqlValue(frame.source.line),
              sqlText(frame.module), state, stack});
}

}  // namespace

void addSampleTable(Database& database, const Session& session, bool withRows, const Progress& progress) {
  // A stack's text is long, so it is kept once.
  database.execute(
      "CREATE TABLE sample_stacks (id INTEGER PRIMARY KEY, function TEXT, file TEXT, line INTEGER, module "
      "TEXT, "
      "state TEXT, stack TEXT);"
      "CREATE TABLE sample_times (start_ns INTEGER, duration_ns INTEGER, end_ns INTEGER, host TEXT, rank "
      "INTEGER, "
      "pid INTEGER, thread INTEGER, stack_id INTEGER);"
      "CREATE VIEW samples AS SELECT start_ns, duration_ns, end_ns, host, rank, pid, thread, function, file, "
      "line, "
      "module, state, stack FROM sample_times JOIN sample_stacks ON id = stack_id");
  if (!withRows) return;
  database.execute("BEGIN");
  Statement stacks = database.prepare("INSERT INTO sample_stacks VALUES (?, ?, ?, ?, ?, ?, ?)");
  Statement times = database.prepare("INSERT INTO sample_times VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  CallTree tree;
  std::vector<bool> stored;
  for (const TrackId id : stackTracks(session)) {
    const Track& track = session.tracks()[id];
    const Process& process = session.processes()[track.process];
    StackWalker walker(session, id, TimeSpan::all(), tree);
    for (std::uint32_t seen = 0; const auto slice = walker.next(TimeSpan::all()); ++seen) {
      if (seen % 4096 == 0 && progress) progress(-1);
      stored.resize(tree.sites().size());
      if (!stored[slice->site->index]) insertStack(stacks, *slice->site);
      stored[slice->site->index] = true;
      times.run({slice->span.start - session.origin(), slice->span.length(),
                 slice->span.end - session.origin(), sqlText(process.host), sqlValue(process.rank),
                 sqlValue(process.pid), sqlValue(track.thread), std::int64_t{slice->site->index}});
    }
  }
  database.execute("COMMIT");
}

}  // namespace gpuline
