#!/bin/sh
# Runs a command that can load a locale named "comma". It is made here, since a bare system has no locale but C.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
{
  printf '<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n'
  for code in $(seq 0 127); do printf '<U%04X> /x%02x\n' "$code" "$code"; done
  echo 'END CHARMAP'
} >"$scratch/ascii"
printf 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n' >"$scratch/numbers"
# Status 1 only warns that the other categories keep their defaults.
localedef --quiet -c -f "$scratch/ascii" -i "$scratch/numbers" "$scratch/comma" || [ $? -eq 1 ]
LOCPATH=$scratch "$@"
