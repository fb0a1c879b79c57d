#!/usr/bin/env bash
# usage: find_package.sh BUILD_FOLDER COMPILER_FLAGS
# An installed tree works after it is moved, and asks a consumer for none of the private dependencies.
# shellcheck source=test/install/common.sh
source "$(dirname "$0")/common.sh"

cmake --install "$1" --prefix "$scratch/installed"
mv installed moved
run_command moved

if grep -rE '#include <(CL|dragonbox|fast_float|fmt|hwy|isa-l|lz4|oneapi|tbb|xxhash|zstd)' moved/include; then
  echo "a public header includes a private dependency" >&2
  exit 1
fi
run_consumer -DCMAKE_PREFIX_PATH="$scratch/moved" -DCMAKE_CXX_FLAGS="$2" \
  -DCMAKE_DISABLE_FIND_PACKAGE_{dragonbox,FastFloat,fmt,hwy,OpenCL,PkgConfig,TBB,zstd}=ON
