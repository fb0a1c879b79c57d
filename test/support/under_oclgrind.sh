#!/bin/sh
# Runs a command on Oclgrind's simulated device, and fails on any finding: Oclgrind itself only prints them.
#
# Oclgrind 21.10 misreads some optimised code. Its --uninitialized crashes when a buffer is written from another thread
# than the one that made the context, as the runtime's are.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
status=0
export YOKE_CACHE_DIR="$scratch" YOKE_TEST_DEVICE=gpu
oclgrind --check-api --data-races --uniform-writes --max-errors 5 --build-options -cl-opt-disable "$@" \
  2>"$scratch/log" || status=$?
# The compiler counts even the warnings that it was told to hide.
if grep -Ev '^[0-9]+ warnings? generated\.$' "$scratch/log"; then exit 1; fi
exit "$status"
