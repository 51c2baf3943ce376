// SPDX-License-Identifier: GPL-2.0
/* Sleeps for a millisecond 200 times, so that the CPU keeps going idle. */
#include <unistd.h>

int main(void)
{
	for (int nap = 0; nap < 200; nap++)
		usleep(1000);
	return 0;
}
