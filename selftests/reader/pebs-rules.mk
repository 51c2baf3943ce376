# SPDX-License-Identifier: GPL-2.0
# It includes two of the module's files.
$(OUT)/reader/pebs-rules.o: private CPPFLAGS += -I$(TOP)/kmod
