#!/usr/bin/env bash
# The layer check must be able to fail.
set -euo pipefail
tree=$(mktemp -d)
trap 'rm -r "$tree"' EXIT
mkdir -p "$tree/core/model"
for header in '"core/store/session.h"' '<QWidget>' '<sys/mman.h>'; do
  echo "#include $header" >"$tree/core/model/bad.h"
  if python3 "$1/scripts/check_layers.py" "$tree"; then exit 1; fi
done
echo 'auto boot = read("/proc/uptime");' >"$tree/core/model/bad.h"
if python3 "$1/scripts/check_layers.py" "$tree"; then exit 1; fi
echo '#include <vector>' >"$tree/core/model/bad.h"
mkdir "$tree/core/analysis"
for code in '#include "core/model/codec/keys.h"' 'textAttribute(detail, "grid");' 'run.source == "capture";' 'event.value;'; do
  echo "$code" >"$tree/core/analysis/bad.h"
  if python3 "$1/scripts/check_layers.py" "$tree"; then exit 1; fi
done
rm "$tree/core/analysis/bad.h"
python3 "$1/scripts/check_layers.py" "$tree"
