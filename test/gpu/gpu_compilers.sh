#!/usr/bin/env bash
# usage: gpu_compilers.sh KERNELS BUILDING_BLOCKS_SOURCE
# Compiles for an NVIDIA and an AMD GPU the programs that `yoke selftest --kernels` left in KERNELS/native and, with
# --hide-double, in KERNELS/no_double, and those that are built once for a device. None may use a 64-bit atomic, and
# neither a bundled job's kernel nor a building block may spill registers.
set -euo pipefail
kernels=$1
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# usage: compile TARGET LIBCLC ARGUMENT...
# Drivers inline every call, so that a kernel's counts are of all its code.
compile() {
  clang-15 -cl-std=CL1.2 -O3 -S -nogpulib --target="$1" -Wno-linker-warnings -mllvm -inline-threshold=1000000 \
    -Xclang -mlink-builtin-bitcode -Xclang "/usr/lib/clc/$2.bc" "${@:3}"
}

# usage: findings SOURCE [FLAG...]
# Prints whatever is wrong with a program, warnings included: clang's NVIDIA target has no 64-bit atomics, but only warns.
findings() {
  local out=$scratch/$BASHPID
  [[ $1 != */no_double/* ]] || set -- "$@" -Xclang -cl-ext=-cl_khr_fp64
  compile nvptx64--nvidiacl nvptx64--nvidiacl "$@" -march=sm_75 -o "$out.ptx" || echo 'it does not compile for NVIDIA'
  compile amdgcn-amd-amdhsa amdgcn--amdhsa "$@" -mcpu=gfx906 -o "$out.s" || echo 'it does not compile for AMD'
  grep -F '.extern .func' "$out.ptx"
  [[ $1 =~ native/[^/]*(kmeans|pagerank|bayes|wordcount|building_blocks)[^/]*$ ]] || return 0
  grep -E 'vgpr_spill_count: +[1-9]' "$out.s"
  if command -v ptxas >/dev/null; then
    ptxas -v --gpu-name sm_80 -o /dev/null "$out.ptx" 2>"$out.log" || cat "$out.log"
    grep -E '[1-9][0-9]* bytes spill' "$out.log"
  fi
}

check() {
  local found
  found=$(findings "$@" 2>&1) || true
  [[ -z $found ]] || { printf '%s:\n%s\n' "$1" "$found" && return 1; }
}
export scratch
export -f compile findings check

# usage: finds PATTERN NAME SOURCE
finds() {
  mkdir -p "$(dirname "$scratch/$2")"
  echo "$3" >"$scratch/$2"
  [[ $(check "$scratch/$2") =~ $1 ]] || { echo "the checks are blind to $2" && exit 1; }
}
finds 'requires cl_khr_fp64' no_double/uses_double.cl 'kernel void k(global double* x) { *x = 1; }'
finds 'incompatible pointer' native/wide_atomic.cl 'kernel void k(global long* x) { x[1] = atom_add(x, 2); }'
spills=vgpr_spill_count
if command -v ptxas >/dev/null; then spills+='.*bytes spill'; fi
finds "$spills" native/kmeans_spills.cl 'kernel void k(global volatile float* x) {
  float held[400];
  _Pragma("unroll") for (int i = 0; i < 400; ++i) held[i] = x[get_global_id(0)];
  _Pragma("unroll") for (int i = 0; i < 400; ++i) x[get_global_id(0)] = held[i];
}'

"$2" >"$kernels/native/building_blocks.cl"
check "$here/../../kernels/ceilings.cl" -DCHAINS=8 -DFLOATS=float -DDOUBLES=double -DWORDS=uint4
for job in kmeans_of_3_ kmeans_of_16_ kmeans_of_128_ pagerank bayes wordcount; do
  ls "$kernels"/native/*"$job"* >/dev/null
done
md5sum "$kernels"/{native,no_double}/*.cl | sort | uniq --check-chars=32 | cut -c35- >"$scratch/programs"
# shellcheck disable=SC2016  # The inner shell expands it.
xargs --arg-file="$scratch/programs" -d '\n' -n 1 -P "$(nproc)" bash -c 'check "$0"'
echo "$(wc -l <"$scratch/programs") programs compile; ptxas: $(command -v ptxas || echo absent)"
