#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of something that guests need, preparing it on first use.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

case ${1:-}/$# in
sysroot/2) sysroot "$2" ;;
kernel/3) kernel_dir "$2" "$3" ;;
module/3)
	kernel=$(kernel_dir "$2" "$3")
	module_dir "$2" "$kernel"
	;;
*) die "usage: path.sh sysroot ARCH | kernel ARCH KERNEL | module ARCH KERNEL" ;;
esac
