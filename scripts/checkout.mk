# SPDX-License-Identifier: GPL-2.0
# Neither make nor Kbuild can take a path with a space, and both would write outside the checkout.

ifneq ($(words $(CURDIR)),1)
$(error The path "$(CURDIR)" has a space in it. Move the checkout to one that has none)
endif
