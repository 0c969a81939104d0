#include "core/sql/operator_table.h"

#include "core/operators/grouping.h"

namespace gpuline {

void addOperatorTable(Database& database, const Session& session, bool withRows, const Progress& progress) {
  database.execute(
      "CREATE TABLE operators (name TEXT, shapes TEXT, module TEXT, line TEXT, parent TEXT, forward TEXT, "
      "calls INTEGER, self_gpu_ns INTEGER, gpu_ns INTEGER, host_ns INTEGER, flops NUMERIC, bytes NUMERIC, "
      "peak_share REAL, host TEXT, rank INTEGER, pid INTEGER)");
  if (!withRows) return;
  const auto real = [](std::optional<double> value) { return value ? SqlValue(*value) : SqlValue(); };
  database.execute("BEGIN");
  Statement insert =
      database.prepare("INSERT INTO operators VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for (ProcessId id = 0; id < session.processes().size(); ++id) {
    const Process& process = session.processes()[id];
    const OperatorProfile profile = profileOperators(session, {{.processes = {id}}, progress});
    const std::vector<Time> inclusive = inclusiveTimesOf(profile);
    for (SiteId index = 0; index < profile.sites.size(); ++index) {
      const OperatorSite& site = profile.sites[index];
      if (site.name == 0) continue;
      insert.run({profile.texts[site.name], sqlText(profile.texts[site.shapes]),
                  sqlText(profile.texts[site.module]), sqlText(profile.texts[site.line]),
                  sqlText(profile.texts[profile.sites[site.parent].name]),
                  sqlText(profile.texts[profile.sites[site.forward].name]), site.calls, site.own.time,
                  inclusive[index], site.hostTime, real(site.effort.flops()), real(site.effort.bytes()),
                  real(site.effort.rates(site.own.time).peakShare), sqlText(process.host),
                  sqlValue(process.rank), sqlValue(process.pid)});
    }
  }
  database.execute("COMMIT");
}

}  // namespace gpuline
