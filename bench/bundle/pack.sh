#!/usr/bin/env bash
# usage: pack.sh BUILD_FOLDER ARCHIVE
# Packs the command and the test programs of a finished build, with every library that they load but glibc's.
# The libraries' licences are those of their Debian packages.
set -euo pipefail
shopt -s nullglob

build=$1 archive=$2
source=$(dirname "$0")/../..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
bundle=$scratch/yoke-bundle
mkdir -p "$bundle"/{bin,lib/spare,licences}

programs=("$build/yoke" "$build"/test/*_test)
cp "${programs[@]}" "$bundle/bin"
cp "$source"/bench/{bundle/run.sh,gpu_peers.py} "$bundle"
cp "$source/LICENSE" "$bundle/licences/yoke"
# The packages' licences refer to these.
cp -rL /usr/share/common-licenses "$bundle/licences"

ldd "${programs[@]}" | awk '$2 == "=>" { print $1, $3 }' | sort -u | while read -r name path; do
  case $name in
    libc.so.* | libm.so.* | libdl.so.* | libpthread.so.* | librt.so.*) continue ;;
    libstdc++.so.* | libgcc_s.so.*) cp "$path" "$bundle/lib/spare/$name" ;;
    *) cp "$path" "$bundle/lib/$name" ;;
  esac
  [[ $name != libyoke* ]] || continue
  # A package may list its files under /lib or /usr/lib.
  real=$(realpath "$path")
  package=$(dpkg-query --search "*${real#/usr}")
  cp "/usr/share/doc/${package%%:*}/copyright" "$bundle/licences/${package%%:*}"
done

# A process has one C++ runtime, and the OpenCL driver may need a newer one than ours. So ours comes last.
# shellcheck disable=SC2016  # The loader expands $ORIGIN.
search='$ORIGIN/../lib:/usr/lib/x86_64-linux-gnu:/usr/lib64:$ORIGIN/../lib/spare'
strip "$bundle"/bin/* "$bundle"/lib/*.so*
for file in "$bundle"/bin/* "$bundle"/lib/*.so*; do patchelf --set-rpath "$search" "$file"; done

tar --create --gzip --owner=0 --group=0 --file "$archive" --directory "$scratch" yoke-bundle
du --apparent-size --human-readable "$archive"
