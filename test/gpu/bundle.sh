#!/usr/bin/env bash
# usage: bundle.sh BUILD_FOLDER
# The bundle is small, runs wherever it is unpacked, and holds every library that it needs but glibc's.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$(dirname "$0")/../../bench/bundle/pack.sh" "$1" "$scratch/bundle.tar.gz"
cd "$scratch"
(($(stat --format=%s bundle.tar.gz) < 50000000))
tar -xf bundle.tar.gz
mv yoke-bundle 'moved here'
cd 'moved here'

# Only the C++ runtime may come from the system, and there is a spare one.
ldd bin/* | grep '=>' | grep -Fv "=> $PWD/" | while read -r name _; do
  [[ $name =~ ^lib(c|m|dl|pthread|rt)\.so || -f lib/spare/$name ]] || { echo "$name is not in the bundle" && exit 1; }
done
[[ -s licences/yoke && -s licences/ocl-icd-libopencl1 ]]
[[ $(printf '1,2\n2,5\n' | bin/yoke kmeans - -k 1) == 1.5,3.5 ]]
bin/yoke selftest --only 'tiny table' --kernel-shape gpu
