#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of the Linux source, fetching it on first use.

# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"
linux_source
