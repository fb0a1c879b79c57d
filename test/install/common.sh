# shellcheck shell=bash
# Sourced by each test of this folder. Moves to a scratch folder outside the checkout, which goes when the test ends.
set -euo pipefail

consumer=$(realpath "$(dirname "${BASH_SOURCE[0]}")/consumer")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# With paths relative to the scratch folder, ccache recognises the files of an earlier run.
export YOKE_CACHE_DIR=$scratch/cache CCACHE_BASEDIR=$scratch

# Builds and runs a copy of the consumer project, configured with the given arguments, as if only Yoke's own
# developers had Catch2 and cxxopts.
run_consumer() {
  cp -r "$consumer" consumer
  cmake -S consumer -B build --no-warn-unused-cli -DCMAKE_DISABLE_FIND_PACKAGE_{Catch2,cxxopts}=ON "$@"
  cmake --build build
  build/consumer
}

# The command under the given prefix must load that prefix's libraries, and find the mean of two points.
run_command() {
  [[ $(ldd "$1/bin/yoke" | grep -c "libyoke.*=> $scratch/") == 2 ]]
  [[ $(printf '1,2\n2,5\n' | "$1/bin/yoke" kmeans - -k 1) == 1.5,3.5 ]]
}
