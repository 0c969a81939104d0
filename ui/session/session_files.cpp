#include "ui/session/session_files.h"

#include <QFileDialog>
#include <QInputDialog>

#include "core/export/session_copy.h"
#include "core/io/files.h"
#include "core/report/html_report.h"
#include "core/store/part.h"
#include "core/store/session_writer.h"
#include "core/timeline/svg_picture.h"
#include "ui/session/preferences.h"
#include "ui/support/dialogs.h"
#include "ui/support/text.h"
#include "ui/theme/theme.h"
#include "ui/timeline/timeline_image.h"

namespace gpuline::ui {
namespace {

/// Empty if the user cancels, or picks one of the page's own inputs.
QString askForOutput(SessionPage& page, const QString& title, const QString& suffix, QString mark = {}) {
  const QFileInfo first(page.files().front());
  if (mark.isEmpty() && first.suffix() == suffix) mark = "-copy";
  QFileDialog dialog(&page, title, first.dir().filePath(first.completeBaseName() + mark + "." + suffix),
                     "*." + suffix);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix(suffix);
  if (dialog.exec() != QDialog::Accepted) return {};
  const QFileInfo chosen(dialog.selectedFiles().value(0));
  for (const QString& input : page.files()) {
    // Qt takes any two missing files for the same, and a remote recording has none until it ends.
    if (!chosen.exists() || QFileInfo(input) != chosen) continue;
    Q_EMIT page.workbench()->workspace().failed(
        chosen.fileName() + " is open in this window, so it cannot be replaced. Choose another name.");
    return {};
  }
  return chosen.filePath();
}

void writeCopy(SessionPage& page, const QString& path, SessionPtr (*filtered)(const SessionPtr&)) {
  if (path.isEmpty()) return;
  const Workspace& workspace = page.workbench()->workspace();
  page.write(path, [filtered, session = workspace.recorded(), bookmarks = workspace.bookmarks(),
                    target = toPath(path)](const Progress& progress) {
    PendingOutput output(target, true);
    {
      const auto writer = SessionWriter::create(
          output.draft(), {.replace = true, .draft = true, .label = quotedPath(target)});
      copySession(*filtered(session), TimeSpan::all(), *writer, progress);
      writer->finish([&] { progress(1); });
    }
    saveBookmarks(output.draft(), bookmarks);
    publishSession(output);
  });
}

timeline::Scene sceneForSending(SessionPage& page, Included included) {
  const Navigator& navigator = page.workbench()->navigator();
  timeline::Scene scene = navigator.scene();
  scene.strips.reset();
  scene.session = forSending(scene.session, included);
  scene.layout = timeline::RowLayout(*scene.session, *scene.profiles, navigator.arrangement());
  return scene;
}

}  // namespace

bool isOwnFile(const SessionPage& page) {
  return page.files().size() == 1 && !page.recording() &&
         !page.workbench()->workspace().session()->growing() && QFileInfo(page.files().front()).isFile() &&
         isSessionFile(readHead(toPath(page.files().front()), 100));
}

void saveSession(SessionPage& page) {
  if (!isOwnFile(page)) {
    saveSessionAs(page);
    return;
  }
  Workspace& workspace = page.workbench()->workspace();
  workspace.guarded([&] {
    workspace.saveBookmarks(toPath(page.files().front()));
    Q_EMIT workspace.noted("Saved the bookmarks in " + friendlyPath(page.files().front()));
  });
}

void saveSessionAs(SessionPage& page) {
  writeCopy(page, askForOutput(page, "Save a Copy of the Session", "gpuline"), withoutSecrets);
}

void saveSessionForSending(SessionPage& page) {
  writeCopy(
      page,
      askForOutput(page, "Save a Copy Without Arguments, Environment and Output", "gpuline", "-to-send"),
      [](const SessionPtr& session) { return forSending(session); });
}

void saveViewAsPng(SessionPage& page, Included included) {
  const QString path = askForOutput(page, "Save View", "png");
  if (path.isEmpty()) return;
  page.write(path, [scene = sceneForSending(page, included), caption = titleOfFiles(page.files()),
                    path](const Progress& progress) {
    const QImage image = sceneImage(scene, caption);
    progress(1);
    savePng(image, path);
  });
}

void saveScreenshot(SessionPage& page) {
  const QImage image = page.workbench()->grab().toImage();
  if (const QString path = askForOutput(page, "Save a Screenshot, with Any Command and Output in It", "png");
      !path.isEmpty())
    page.write(path, [image, path](const Progress&) { savePng(image, path); });
}

void saveViewAsSvg(SessionPage& page, Included included) {
  const QString path = askForOutput(page, "Save View", "svg");
  if (path.isEmpty()) return;
  const timeline::Scene scene = sceneForSending(page, included);
  const SvgOptions options{.dark = !timeline::isLight(theme().surface.rgb()),
                           .caption = titleOfFiles(page.files()).toStdString()};
  page.write(path, [scene, options, path](const Progress& progress) {
    const std::string svg = sceneSvg(scene, options);
    progress(1);
    saveFile(path, svg);
  });
}

void saveReport(SessionPage& page, Included included) {
  const QString path = askForOutput(page, "Save a Report", "html");
  if (path.isEmpty()) return;
  page.write(path, [recorded = page.workbench()->workspace().recorded(), included, path,
                    title = titleOfFiles(page.files()).toStdString()](const Progress& progress) {
    // Not the analysis on the screen, whose text may quote what is left out.
    saveFile(path, htmlReport(forSending(recorded, included), {}, title, progress));
  });
}

void renameSession(MainWindow& window, SessionPage& page) {
  const QFileInfo old(page.files().front());
  QString name =
      QInputDialog::getText(&window, "Rename Session", "New name", QLineEdit::Normal, old.fileName())
          .trimmed();
  if (name.isEmpty() || name == old.fileName()) return;
  if (!name.endsWith(".gpuline")) name += ".gpuline";
  const QString renamed = old.dir().filePath(name);
  reportingErrors(window, [&] {
    if (QDir::fromNativeSeparators(name).contains('/'))
      throw Error("A name cannot hold a slash. To move a session, save a copy of it.");
    if (QFileInfo::exists(renamed) || QFileInfo::exists(renamed + "-journal"))
      throw Error("There is already a file called " + name.toStdString() + ", and it is not replaced.");
    QFile file(old.filePath());
    if (!file.rename(renamed))
      throw Error(QString("Cannot rename %1: %2.").arg(old.fileName(), file.errorString()).toStdString());
    // An interrupted recording is whole only with its journal.
    if (QFile journal(old.filePath() + "-journal");
        journal.exists() && !journal.rename(renamed + "-journal")) {
      file.rename(old.filePath());
      throw Error(
          QString("Cannot rename %1: %2.").arg(journal.fileName(), journal.errorString()).toStdString());
    }
    window.closePage(&page);
    RecentSession recent = recentSession({old.filePath()});
    forgetSession(recent.files);
    recent.files = QStringList{renamed};
    rememberSession(recent);
    window.open(recent.files);
  });
}

void deleteSession(MainWindow& window, SessionPage& page) {
  const QString path = page.files().front();
  if (!confirm(window, "Move " + friendlyPath(path) + " to the trash?", "Move to Trash")) return;
  const bool trashed = QFile::moveToTrash(path);
  if (!trashed &&
      !confirm(window, "There is no trash for " + friendlyPath(path) + ". Delete it permanently?", "Delete"))
    return;
  reportingErrors(window, [&] {
    if (QFile file(path); !trashed && !file.remove())
      throw Error(QString("Cannot delete %1: %2.").arg(path, file.errorString()).toStdString());
    if (QFile journal(path + "-journal"); journal.exists())
      trashed ? journal.moveToTrash() : journal.remove();
    window.closePage(&page);
    forgetSession({path});
  });
}

}  // namespace gpuline::ui
