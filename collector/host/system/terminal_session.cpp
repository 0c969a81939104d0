#include "collector/host/system/terminal_session.h"

#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "collector/host/system/exit_monitor.h"
#include "collector/host/system/subprocess.h"

namespace gpuline::host {

bool becomeForegroundJob(int terminal) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  if (setsid() < 0 || ioctl(terminal, TIOCSCTTY, 0) != 0) return false;
  const auto job = static_cast<pid_t>(syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0));
  if (job < 0) return false;
  if (job == 0) return setpgid(0, 0) == 0 && tcsetpgrp(terminal, getpgrp()) == 0;

  prctl(PR_SET_NAME, "session-leader");
  const ExitMonitor watch(job);
  for (const int fd : openDescriptors({terminal, watch.fd()})) close(fd);
  for (pollfd ended{watch.fd(), POLLIN, 0}; !watch.ended();) poll(&ended, 1, watch.fd() < 0 ? 50 : -1);
  tcsetpgrp(terminal, getpgrp());
  _exit(0);
}

}  // namespace gpuline::host
