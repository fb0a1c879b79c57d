#!/usr/bin/env bash
# usage: fetch_content.sh SOURCE_FOLDER
# A consumer builds Yoke from a git URL. It is a snapshot of the working tree, so uncommitted changes are tested too.
# shellcheck source=test/install/common.sh
source "$(dirname "$0")/common.sh"

snapshot() { GIT_CONFIG_GLOBAL=/dev/null git --git-dir="$scratch/yoke.git" -c user.name=test -c user.email= "$@"; }
snapshot init --quiet --bare --initial-branch=main
snapshot --work-tree="$1" add --all
snapshot --work-tree="$1" commit --quiet --message=Snapshot

run_consumer -DYOKE_URL="file://$scratch/yoke.git" -DCMAKE_CXX_FLAGS=-O0
