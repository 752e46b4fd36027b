#!/usr/bin/env bash
# Compile the sketch that `gibbsarm firmware export` writes, and the simulated board, into $2.
set -euo pipefail
gibbsarm=$(realpath -s "$1")
here=$(cd "$(dirname "$0")" && pwd)
"$here/../need_packages.sh" arduino-core-avr avr-libc gcc-avr libelf-dev libsimavr-dev pkg-config
rm -rf "$2"
mkdir -p "$2/core"
cd "$2"
"$gibbsarm" firmware export >/dev/null

core=$(dpkg -L arduino-core-avr | grep '/cores/arduino$')
flags=(-mmcu=atmega328p -DF_CPU=16000000L -DARDUINO=10807 -DARDUINO_ARCH_AVR
    -DDECIMAL_DIG=__DECIMAL_DIG__ -Os -ffunction-sections -fdata-sections
    -I"$core" -I"$core/../../variants/standard")
cxx=(avr-g++ "${flags[@]}" -std=gnu++11 -fno-exceptions -fno-threadsafe-statics)
(cd core && avr-gcc "${flags[@]}" -c "$core"/*.c "$core"/*.S && "${cxx[@]}" -w -c "$core"/*.cpp)
avr-ar rcs core.a core/*.o
"${cxx[@]}" -Wall -Werror -Wl,--gc-sections -x c++ gibbsarm_servos/gibbsarm_servos.ino \
    -x none core.a -o sketch.elf
avr-size --format=avr --mcu=atmega328p sketch.elf | grep -E '^(Program|Data)'

read -ra simavr_flags <<<"$(pkg-config --cflags simavr)"
cc -O2 "${simavr_flags[@]}" "$here/board.c" -o board -lsimavr -lelf -lutil
