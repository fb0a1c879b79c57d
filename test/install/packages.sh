#!/usr/bin/env bash
# usage: packages.sh BUILD_FOLDER
# The archive and the Debian package hold the same files, and the command runs from each.
# shellcheck source=test/install/common.sh
source "$(dirname "$0")/common.sh"

cpack --config "$1/CPackConfig.cmake" -B "$scratch"
mkdir archive
tar -xf yoke-*.tar.gz -C archive --strip-components=1
ar x yoke_*.deb
tar -xf data.tar.*

diff -r archive usr
run_command archive
run_command usr
