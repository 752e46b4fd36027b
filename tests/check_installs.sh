#!/usr/bin/env bash
# Install the sdist, a wheel and the git URL outside the checkout, and learn with each.
set -euo pipefail
python=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$checkout" source
"$python" -m build --outdir dist source >build.log 2>&1 || { cat build.log; exit 1; }

for package in dist/*.whl dist/*.tar.gz "git+file://$checkout"; do
    rm -rf env runs
    "$python" -m venv env
    env/bin/pip install --quiet "$package"
    env/bin/gibbsarm learn --steps 1200 2>/dev/null
    env/bin/gibbsarm eval runs/1 --min-success 0.7 2>/dev/null
    env/bin/gibbsarm firmware export >/dev/null
    if env/bin/pip list 2>/dev/null | grep -iE 'matplotlib|scipy|gymnasium|joblib|torch'; then
        echo "The default install must not pull those in." >&2
        exit 1
    fi
    echo "Installed and learned: $package"
done
