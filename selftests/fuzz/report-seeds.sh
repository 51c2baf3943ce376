#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Seeds the report fuzzer, in the directory $1. Zeros are samples, and a trace's bytes are noise.
set -eu

head -c 2048 /dev/zero >"$1/zeros"
cp "$(dirname "$0")"/../data/traces/*.data "$1"
