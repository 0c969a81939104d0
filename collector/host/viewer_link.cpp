#include "collector/host/viewer_link.h"

#include <sys/socket.h>

#include <array>

#include "collector/host/system/subprocess.h"
#include "collector/host/viewer_words.h"
#include "collector/wire/datagram.h"
#include "core/model/error.h"

namespace gpuline::host {
namespace {

constexpr int kLastPatienceMilliseconds = 3000;

}  // namespace

ViewerLink::ViewerLink(const std::filesystem::path& socket)
    : socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)), ownsProgram_(true) {
  const sockaddr_un address = wire::socketAddress(socket.c_str());
  errno = ENAMETOOLONG;
  if (address.sun_path[0] == '\0' ||
      connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throwSystemError("reach the viewer at " + socket.string());
  }
}

void ViewerLink::allowAttaching(const std::string& guestSocket, const std::filesystem::path& session) {
  guestSocket_ = guestSocket;
  session_ = session;
  attachSocket_ ? attachSocket_->nameSession(session) : awaitViewer();
}

void ViewerLink::refuseAttaching() {
  guestSocket_.clear();
  attachSocket_.reset();
}

void ViewerLink::awaitViewer() {
  try {
    if (!socket_ && !guestSocket_.empty())
      attachSocket_ = std::make_unique<AttachSocket>(guestSocket_, session_);
  } catch (const Error&) {
    guestSocket_.clear();  // The recording goes on, and its file can be opened.
  }
}

pollfd ViewerLink::interest() const {
  if (attachSocket_) return {attachSocket_->fd(), POLLIN, 0};
  return {socket_.get(), static_cast<short>(queue_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
}

void ViewerLink::send(FeedMessage message, std::string_view payload) {
  if (backlog() > kLongestViewerQueue) {
    awaited_ = true;
    disconnect();
  }
  if (!socket_) return;
  queue_ += encodeFrame(message, payload);
  sendQueued();
}

bool ViewerLink::sendQueued() {
  if (queue_.empty()) return true;
  const ssize_t length = ::send(socket_.get(), queue_.data() + sent_, queue_.size() - sent_, MSG_NOSIGNAL);
  if (length < 0) return errno == EAGAIN;
  sent_ += static_cast<std::size_t>(length);
  if (sent_ > queue_.size() / 2) queue_.erase(0, std::exchange(sent_, 0));
  return true;
}

std::vector<FeedFrame> ViewerLink::exchange() {
  if (attachSocket_) socket_ = attachSocket_->accept();
  if (attachSocket_ && socket_) {
    attachSocket_.reset();
    awaited_ = true;  // Whichever way this one goes, another may come.
  }
  if (!socket_) return {};
  sendQueued();
  // A viewer that has gone is noticed here, after its last words have been read.
  std::array<char, 16 << 10> bytes;
  const ssize_t length = recv(socket_.get(), bytes.data(), bytes.size(), 0);
  if (length == 0 || (length < 0 && errno != EAGAIN)) disconnect();
  if (length <= 0) return {};
  ViewerWords words = decodeViewerWords(decoder_, {bytes.data(), static_cast<std::size_t>(length)});
  awaited_ = awaited_ || words.detaches;
  if (words.garbled) disconnect();
  return std::move(words.frames);
}

void ViewerLink::finish(int status) {
  refuseAttaching();
  send(FeedMessage::Finished, std::to_string(status));
  pollfd writable{socket_.get(), POLLOUT, 0};
  while (!queue_.empty() && poll(&writable, 1, kLastPatienceMilliseconds) == 1) {
    if (!sendQueued()) break;
  }
  disconnect();
}

void ViewerLink::disconnect() {
  socket_.reset();
  queue_ = {};
  sent_ = 0;
  decoder_ = {};
  awaitViewer();
}

}  // namespace gpuline::host
