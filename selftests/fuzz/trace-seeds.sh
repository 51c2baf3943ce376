#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Seeds the trace fuzzer, in the directory $1, with the traces that the tests keep.
set -eu

traces=$(dirname "$0")/../data/traces
cp "$traces"/*.data "$traces"/*.stream "$1"
