# SPDX-License-Identifier: MIT
#
# Builds the adapter for "wd check histogram-0 --adapter histogram-check.so".

histogram-check.so: check/check.c $(wildcard adapter/*.[ch] *.h)
	$(CC) $(CFLAGS) -shared -fPIC $(filter %.c,$^) \
		$(shell pkg-config --cflags --libs libwarpdrive) -o $@
