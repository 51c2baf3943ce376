# SPDX-License-Identifier: GPL-2.0
READER_LIBS += -liberty
