#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# demo-guest.sh GZIP TEXT: the part of `make demo` that runs in the guest.
set -e

step() {
	printf '\n== %s\n' "$1"
	shift
	echo "# $*"
	"$@"
}

ln -s "$1" /usr/bin/minigzip
cd /out
echo "Linux $(uname -rm) on an emulated $PMUSTALL_PROFILE, with pmustall.ko loaded"

cp "$2" /tmp/text
step "Counting zlib's gzip" pmustall-read stat -- minigzip /tmp/text
cp "$2" /tmp/text
step "Sampling it" pmustall-read record -e cycles:u -c 20011 -o gzip.data -- minigzip /tmp/text

# Nothing ever writes to the pipe, so each read is a nap that starts no process.
mkfifo /tmp/silence
cat >/usr/bin/naps <<'EOF'
#!/bin/sh
for i in $(seq 200); do read -t 0.005 line; done <>/tmp/silence
exit 0
EOF
chmod +x /usr/bin/naps
# An x86 counter stops in HLT. QEMU's Arm counter runs on through WFI, at 1 GHz.
period=40009
[ "$(uname -m)" = x86_64 ] || period=500009
step "Sampling a machine that wakes 200 times in a second" \
	pmustall-read record -a -e cycles -c $period -o idle.data -- naps
