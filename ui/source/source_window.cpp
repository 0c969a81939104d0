#include "ui/source/source_window.h"

#include <QFileDialog>
#include <QShortcut>

#include "ui/source/editor.h"
#include "ui/support/dialogs.h"
#include "ui/support/text.h"
#include "ui/support/widgets.h"

namespace gpuline::ui {

SourceWindow::SourceWindow(Workspace& workspace, Answers& answers, const QStringList& files, QWidget* parent)
    : QFrame(parent, Qt::Window),
      workspace_(workspace),
      answers_(answers),
      warning_(makeFrame("warning")),
      caution_(makeParagraph()),
      caption_(makeParagraph({}, "muted")),
      edit_(makeButton(
          "Open in Editor",
          [this] { reportingErrors(*this, [this] { openInEditor(*this, file_, view_->currentLine()); }); },
          "slim")) {
  setProperty("role", "panel");
  resize(860, 600);
  if (!files.isEmpty()) folders_ = toPaths({QFileInfo(files.front()).absolutePath()});
  caution_->setAccessibleName("State of the source");
  auto* row = new QHBoxLayout(warning_);
  row->addWidget(caution_, 1);
  row->addWidget(makeButton("Find It…", [this] { locate(); }, "slim"));
  QVBoxLayout* column = tightColumn(this);
  column->addWidget(warning_);
  column->addWidget(view_, 1);
  column->addLayout(
      footerRow({caption_, makeButton("Editor…", [this] { chooseEditor(*this); }, "slim"), edit_}));
  connect(new QShortcut(Qt::Key_Escape, this), &QShortcut::activated, this, &QWidget::close);
  const auto follow = [this] {
    if (isVisible()) read(job_.busy());
  };
  connect(&workspace, &Workspace::rangeChanged, this, follow);
  connect(&answers, &Answers::analysed, this, follow);
}

void SourceWindow::open(const SourceLine& source) {
  wanted_ = source;
  setWindowTitle(oneLine(source.shortText()));
  caption_->setText("Reading…");
  warning_->hide();
  read(true);
  show();
  raise();
  activateWindow();
}

void SourceWindow::read(bool goToLine) {
  job_.restart([this, goToLine, session = workspace_.recorded(), results = answers_.results(),
                wanted = wanted_, folders = folders_](const Progress& progress) {
    const auto profile = results ? results->host(progress) : nullptr;
    return [this, goToLine, listing = listSource(*session, profile.get(), wanted, folders)] {
      showListing(listing, goToLine);
    };
  });
}

void SourceWindow::showListing(const SourceListing& listing, bool goToLine) {
  using enum SourceListing::State;
  wanted_ = listing.wanted;
  file_ = QString::fromStdU16String(listing.file.u16string());
  view_->setListing(listing);
  if (goToLine) view_->goToLine(wanted_.line.value_or(1));
  edit_->setEnabled(listing.state < Missing);
  caution_->setText(qs(listing.caution()));
  warning_->setVisible(listing.state > Unknown);
  QStringList caption;
  if (!file_.isEmpty()) caption << oneLine(friendlyPath(file_).toStdString()) + ".";
  if (!listing.lines.empty() && listing.state < Missing) {
    caption << (listing.traced ? "Each function's time is shown on the line that defines it."
                               : "A line's time includes the functions that it calls.");
  }
  if (listing.state == Unknown) caption << qs(listing.caution());
  caption_->setText(caption.join(' '));
}

void SourceWindow::locate() {
  const QString folder = QFileDialog::getExistingDirectory(this, "Choose the Folder That Has the Sources");
  if (folder.isEmpty()) return;
  folders_.insert(folders_.begin(), toPath(folder));
  read(true);
}

}  // namespace gpuline::ui
