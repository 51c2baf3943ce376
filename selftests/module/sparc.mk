# SPDX-License-Identifier: GPL-2.0
# The UltraSPARC guest has few libraries, and its reader no traces.

ifeq ($(ARCH),sparc64)
TESTS := module/sparc
WORKLOADS := workloads/loop workloads/misses
LIB_OBJS := $(patsubst %,$(OUT)/lib/%.o,chance machine measure perf run scratch snapshot workload)
LIBS := -ljson-c -lm -pthread
endif
