# SPDX-License-Identifier: GPL-2.0
# As a distribution builds, but with every call kept, and with signed return addresses on arm64.
$(OUT)/workloads/stacks.o: CFLAGS = -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls \
	-fno-builtin -fno-stack-clash-protection \
	$(if $(filter arm64,$(ARCH)),-mbranch-protection=pac-ret)
