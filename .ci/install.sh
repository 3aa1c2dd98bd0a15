# Installers for .ci/run and its checks. Each does nothing if its work is done.

HOP_TOOLS=${HOP_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/hop-tools}
mkdir -p "$HOP_TOOLS/bin"
export HOP_TOOLS PATH=$HOP_TOOLS/bin:$PATH

# apt_install PACKAGE...
apt_install() {
  local package missing=() root=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || root=(sudo)
  "${root[@]}" apt-get update -qq
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# conda_install PACKAGE... makes an environment named after the first package.
# It goes first on PATH, ahead of any other version that the machine has.
conda_install() {
  local prefix=$HOP_TOOLS/${1%%=*}
  if [ "$(cat "$prefix/.installed" 2>/dev/null)" != "$*" ]; then
    micromamba create -q -y -p "$prefix" -c conda-forge "$@"
    echo "$*" >"$prefix/.installed"
  fi
  export PATH=$prefix/bin:$PATH
}

# go_install PACKAGE@VERSION
go_install() {
  GOBIN=$HOP_TOOLS/bin go install "$1"
}
