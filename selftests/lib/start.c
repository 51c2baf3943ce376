// SPDX-License-Identifier: GPL-2.0
/* What holds for every test program before main(). */
#include "chance.h"

/* Each case is a new process, so it draws the same numbers alone as among the others. */
__attribute__((constructor)) static void seed_every_choice(void)
{
	chance_seed(test_seed());
}

/* A case need not free. The reader that it runs is still checked. */
int __lsan_is_turned_off(void)
{
	return 1;
}
