# shellcheck shell=bash disable=SC2034  # ./dev sources this file and reads the lists.
# The system packages that Yoke needs, by their Debian names, and how ./dev gets them.

# shellcheck source=/dev/null
case $(source /etc/os-release 2>/dev/null && echo "$ID-${VERSION_ID:-}") in
  debian-12) installs=true boost=1.81 ;;  # Its default Boost, 1.74, is too old.
  ubuntu-24.04) installs=true boost= ;;
  *) installs=false boost= ;;
esac

build_packages=(
  g++ cmake ninja-build pkg-config
  "libboost$boost-dev" "libboost-iostreams$boost-dev" "libboost-json$boost-dev"
  catch2 libcxxopts-dev libdragonbox-dev libfast-float-dev libfmt-dev libhwy-dev libisal-dev liblz4-dev libtbb-dev
  libxxhash-dev libzstd-dev ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd
)
bundle_packages=(binutils patchelf)
test_packages=("${bundle_packages[@]}" clang-15 dpkg-dev file git libclc-15 oclgrind)
lint_packages=(git clang-format-16 clang-tidy-16 shellcheck python3-venv)

# Ends the script with a reason and a list of packages.
missing() {
  printf '%s:\n  %s\n' "$1" "${*:2}" >&2
  exit 1
}

# Where packages cannot be installed, only programs are looked for: CMake finds the libraries, wherever they are.
present() {
  if $installs; then
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
  else
    case $1 in
      g++) command -v "${CXX:-c++}" ;;
      ninja-build) command -v ninja ;;
      python3-venv) command -v python3 ;;
      cmake | pkg-config | file | git | oclgrind | patchelf | clang-* | shellcheck) command -v "$1" ;;
    esac >/dev/null
  fi
}

# Installs those of the given packages that are absent, or names them and ends the script.
require() {
  local package absent=() as_root=()
  for package; do present "$package" || absent+=("$package"); done
  ((${#absent[@]})) || return 0
  $installs || missing "./dev installs packages only on Debian 12 and Ubuntu 24.04. Install what they call" "${absent[@]}"
  if ((EUID)); then
    command -v sudo >/dev/null || missing "There is no sudo here. As root, apt-get install" "${absent[@]}"
    as_root=(sudo)
  fi
  echo "Installing ${absent[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${absent[@]}"
}
