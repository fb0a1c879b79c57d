#!/usr/bin/env bash
# usage: run.sh [REPORT]
# Checks and times Yoke on this machine's GPUs, or else on its other OpenCL devices, in under 8 minutes. Everything that
# it prints also goes to REPORT, by default yoke-report.txt. The exit status is 1 if a step failed or ran out of time.
set -uo pipefail
bundle=$(dirname "$(realpath "$0")")
PATH=$bundle/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export YOKE_CACHE_DIR=$scratch/yoke POCL_CACHE_DIR=$scratch/pocl

# Prints the ids of the devices whose kind matches a pattern, with commas between them.
devices() { yoke devices | grep -Eo "^($1)[0-9]+" | paste -sd,; }

# usage: step SECONDS COMMAND...
step() {
  printf '\n$ %s\n' "${*:2}"
  timeout --verbose --kill-after=3 "$@" || failed+=("${*:2}")
}

report() {
  local failed=() chosen
  date -u
  uname -srm
  # NVIDIA's containers hold its driver, but often not the file that registers it.
  if [[ -z $(devices gpu) && -n $(OCL_ICD_VENDORS=libnvidia-opencl.so.1 devices '[a-z]+') ]]; then
    export OCL_ICD_VENDORS=libnvidia-opencl.so.1
    echo "OCL_ICD_VENDORS=$OCL_ICD_VENDORS"
  fi
  chosen=$(devices gpu)
  chosen=${chosen:-$(devices '[a-z]+')}

  step 10 yoke devices
  step 200 yoke selftest --kernel-shape gpu ${chosen:+--device "$chosen"}
  step 130 yoke bench --runs 3 --device "${chosen:+$chosen,}auto"
  if [[ -n $chosen ]] && command -v python3 >/dev/null; then
    step 110 python3 "$bundle/gpu_peers.py" --device "${chosen%%,*}"
  fi

  printf '\n%d steps failed, in %d s\n' ${#failed[@]} $SECONDS
  ((${#failed[@]} == 0)) || { printf '  %s\n' "${failed[@]}" && return 1; }
}

report 2>&1 | tee "${1:-yoke-report.txt}"
