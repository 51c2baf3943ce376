// SPDX-License-Identifier: GPL-2.0
/* The library of the split workload. */
#include "workloads/split.h"

void twenty(long turns)
{
	spin(turns);
}
