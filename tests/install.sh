#!/bin/sh
# Installs Abacist into clean environments outside the checkout, from a wheel and from a git URL, and uses each.
set -eu
root=$(pwd)
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
.venv/bin/pip wheel --quiet --no-deps --wheel-dir "$dir" .
cd "$dir"
for origin in "$dir"/*.whl "git+file://$root"; do
    python3 -m venv --clear env
    env/bin/pip install --quiet --constraint "$root/requirements-dev.txt" "$origin"
    rm -rf out
    env/bin/abacist compile 'cr:x = #"a" > #"b"' -o out/model > /dev/null
    env/bin/abacist train life-4 -o out/life --set train.steps=20 > /dev/null
    env/bin/abacist demo -o out/demo | grep '^==\|^The page'
    echo "$origin works"
done
