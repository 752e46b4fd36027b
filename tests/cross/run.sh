#!/usr/bin/env bash
# Cross-build for 64- and 32-bit Raspberry Pi OS, and test both under qemu-user.
# Each runs on Debian's own Python and libraries for its architecture, unpacked under build/.
set -euo pipefail
python=$(realpath -s "$1")
cd "$(dirname "$0")/../.."
tests/need_packages.sh qemu-user-static gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
    gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
work=$PWD/build/cross

declare -A triplet=([arm64]=aarch64-linux-gnu [armhf]=arm-linux-gnueabihf)
declare -A qemu=([arm64]="qemu-aarch64-static -cpu cortex-a53" [armhf]="qemu-arm-static -cpu cortex-a7")
declare -A vector_add=([arm64]='fadd\s+v[0-9]+\.4s' [armhf]='vadd\.f32\s+q')
declare -A vector_and=([arm64]='and\s+v[0-9]+\.16b' [armhf]='vand\s+q')

unpack_system() {
    local home=$work/$1
    [ -e "$home/unpacked" ] && return
    mkdir -p "$home"/{lists/partial,cache/archives/partial,root}
    : >"$home/status"
    local apt=(apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o Debug::NoLocking=1
        -o "Dir::State::Lists=$home/lists" -o "Dir::State::Status=$home/status"
        -o "Dir::Cache=$home/cache" -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" -y --download-only --no-install-recommends install libpython3-dev \
        python3-{click,hypothesis,lxml,numpy,pytest,rich,scipy,serial,tomli-w} >/dev/null
    for package in "$home"/cache/archives/*.deb; do dpkg-deb -x "$package" "$home/root"; done
    rm -r "$home/cache" "$home/lists"
    touch "$home/unpacked"
}

cross_build() {
    local home=$work/$1 root=$work/$1/root cc=${triplet[$1]}-gcc version
    version=$(readlink "$root/usr/bin/python3")
    CC=$cc LDSHARED="$cc -shared" SETUPTOOLS_EXT_SUFFIX=.so \
        CFLAGS="-I$root/usr/include/$version -idirafter $root/usr/include" \
        "$python" setup.py --quiet build --build-base "$home" --build-lib "$home/site"
    # Naming itself as sys.executable lets tests start more emulated Pythons.
    local libraries=$root/usr/lib/${triplet[$1]}
    cat >"$home/python" <<END
#!/bin/sh
export PYTHONHOME=$root/usr PYTHONPATH=$home/site:$root/usr/lib/python3/dist-packages
export PYTHONPYCACHEPREFIX=$home/bytecode
unset PYTHONDONTWRITEBYTECODE
exec ${qemu[$1]} -L $root -0 $home/python \\
    -E LD_LIBRARY_PATH=$libraries:$libraries/blas:$libraries/lapack:$root/lib/${triplet[$1]} \\
    $root/usr/bin/$version "\$@"
END
    chmod +x "$home/python"
}

check_neon() {
    local kernels=$work/$1/site/gibbsarm/controller/learning/kernels.so count pattern
    for loop in sum_rows add_to_rows blend sweep_groups find_bumps list_hits; do
        pattern=${vector_add[$1]}
        [ $loop = list_hits ] && pattern=${vector_and[$1]}
        count=$("${triplet[$1]}-objdump" --disassemble="${loop}_baseline" "$kernels" | grep -cE "$pattern" || true)
        echo "$1: $count NEON instructions like '$pattern' in $loop"
        [ "$count" -gt 0 ]
    done
}

learn() {
    "$1" -m gibbsarm learn "${@:2}" --json 2>/dev/null | grep -oE '"weights_sha256": "\w+"'
}

# The paper's layout and the world model have kernels of their own, which reaching does not use.
paper_weights() {
    "$1" -c "
from gibbsarm.controller import Controller
for settings in ({'preset': 'paper'}, {'preset': 'paper', 'tiles': 900, 'action_bins': 20}, {'tiles': 256}):
    c = Controller([0] * 8, [9] * 8, [0] * 8, [1] * 8, **settings)
    action = c.act([0] * 8)
    for n in range(200):
        action = c.step(-action[0], [n % (k + 2) for k in range(8)])
    assert c.model_trust > 0 or 'preset' in settings
    print(c.weights_sha256[:16], c.act([1] * 8, greedy=True).tobytes().hex()[::16], end=' ')
print()"
}

test_under_qemu() {
    paper_weights "$work/$1/python" >"$work/runs/$1.paper"
    learn "$work/$1/python" examples/damage.toml --steps 300 --out "$work/runs/$1-sensed" \
        >"$work/runs/$1.sensed"
    learn "$work/$1/python" --steps 400 --out "$work/runs/$1" >"$work/runs/$1.sha256"
    "$work/$1/python" -m pytest -q -p no:cacheprovider -m "not heavy" --hypothesis-profile emulated \
        ${ARM_TESTS:-tests/learning tests/motion tests/hardware/test_framing.py}
}

in_parallel() {
    "$1" arm64 >"$work/arm64.log" 2>&1 &
    local first=$! failed=0
    "$1" armhf >"$work/armhf.log" 2>&1 &
    wait $! || failed=1
    wait $first || failed=1
    cat "$work/arm64.log" "$work/armhf.log"
    return $failed
}

rm -rf "$work/runs"
mkdir -p "$work/runs"
in_parallel unpack_system
for architecture in arm64 armhf; do
    cross_build $architecture
    check_neon $architecture
done
in_parallel test_under_qemu

learn "$python" --steps 400 --out "$work/runs/native" >"$work/runs/native.sha256"
# One run handed from machine to machine must end with the same weights too.
learn "$python" --steps 250 --out "$work/runs/relay" >/dev/null
learn "$work/armhf/python" --resume "$work/runs/relay" --steps 50 >/dev/null
learn "$python" --resume "$work/runs/relay" --steps 100 >"$work/runs/relay.sha256"
paper_weights "$python" >"$work/runs/native.paper"
learn "$python" examples/damage.toml --steps 300 --out "$work/runs/sensed" >"$work/runs/native.sensed"
cd "$work/runs"
grep . ./*.sha256 ./*.paper ./*.sensed
[ "$(cat ./*.sha256 ./*.paper ./*.sensed | wc -l)" -eq 10 ]
for kind in sha256 paper sensed; do [ "$(sort -u ./*."$kind" | wc -l)" -eq 1 ]; done
