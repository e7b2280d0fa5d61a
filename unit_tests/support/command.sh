# What the tests of programs share. Sourcing it moves to an empty folder.
set -u
folder=$(mktemp -d) || exit
trap 'rm -r "$folder"' EXIT
cd "$folder" || exit 1
failures=0

check() {
  "$@" && return
  echo "FAILED at line ${BASH_LINENO[-2]}: $*"
  cat output
  failures=$((failures + 1))
}

# expect STATUS TEXT COMMAND...
expect() {
  "${@:3}" >output 2>&1
  check test $? = "$1"
  check grep -qF -- "$2" output
}

# into FILE COMMAND...: its standard output goes to the file, and only its errors to `expect`.
into() {
  "${@:2}" >"$1"
}

finish() {
  exit $((failures > 0))
}
