# Sourced by the other scripts. "need <command> <package>" installs the package if the command is missing.
need() {
  command -v "$1" >/dev/null && return
  echo "$1 is missing, so installing $2 with the system's package manager."
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  if command -v apt-get >/dev/null; then
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2"
  elif command -v dnf >/dev/null; then
    "${as_root[@]}" dnf install -y "${2%-server}"
  elif command -v brew >/dev/null; then
    brew install "${2%-server}"
  else
    echo "Found none of apt-get, dnf and brew. Install $2 and run this again." >&2
    exit 1
  fi
}
