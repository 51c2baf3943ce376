// SPDX-License-Identifier: GPL-2.0
/* What holds for every test program before main(). */
#include <stdlib.h>

#include "chance.h"
#include "symbols/cache.h"

/* Each case is a new process, so it draws the same numbers alone as among the others. */
__attribute__((constructor)) static void seed_every_choice(void)
{
	chance_seed(test_seed());
}

/* Tests neither fill the user's build-ID cache nor find files in it. */
__attribute__((constructor)) static void use_no_cache(void)
{
	setenv(CACHE_VARIABLE, "", 1);
}

/* A case need not free. The reader that it runs is still checked. */
int __lsan_is_turned_off(void)
{
	return 1;
}
