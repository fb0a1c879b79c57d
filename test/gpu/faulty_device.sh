#!/usr/bin/env bash
# usage: faulty_device.sh YOKE MISCOMPILER
# The self-test fails the checks that a faulty driver gets wrong, says why, and passes the others.
set -euo pipefail
yoke=$1 miscompiler=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fails_with() {
  local reason=$1 preamble=$2 status=0
  # The sanitizer's own library wants to be loaded first.
  ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 LD_PRELOAD=$miscompiler YOKE_TEST_PREAMBLE=$preamble \
    YOKE_CACHE_DIR=$(mktemp -d -p "$scratch") "$yoke" selftest --device "${YOKE_TEST_DEVICE:-cpu}0" --kernel-shape gpu \
    --rows 1000 --only 'float division,control flow' >"$scratch/table" || status=$?
  cat "$scratch/table"
  ((status == 1))
  grep -q 'float division and root .* FAILED$' "$scratch/table"
  grep -q "$reason" "$scratch/table"
  grep -q '^1 passed and 1 failed' "$scratch/table"
}

# Too little for the runtime's own sample to show.
fails_with 'but the host gives' $'#undef sqrt\n#define sqrt(x) pow(x, 0.50001f)'
# The runtime sees this, and gets the right answer on the host.
fails_with 'another result than its functor' $'#undef sqrt\n#define sqrt(x) (x)'
fails_with 'no_such_function' $'#undef sqrt\n#define sqrt(x) no_such_function'
