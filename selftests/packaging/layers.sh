#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests scripts/layers, by planting upward references in a copy of libwda's sources.

. "$(dirname "$0")/../support/tap.sh"

# plant FILE LINE...: appends the lines to a fresh copy of the file.
plant()
{
	cp -r "$top/include" "$top/lib" "$top/engine" .
	mkdir -p "$(dirname "$1")"
	printf '%s\n' "${@:2}" >>"$1"
	sources=("$1" lib/wda/grid/grid.c lib/wda/offload/symbols.c lib/wd/error.c)
}

check()
{
	local source

	for source in "${sources[@]}"; do
		cc -D_GNU_SOURCE -Iinclude -flto -MMD -MP -c "$source" -o "${source%.c}.o"
	done
	"$top/scripts/layers" "${sources[@]/%.c/.o}"
}

reports()
{
	exits 1 check
	same "$1" "$(cat err)"
}

test_a_downward_call_passes()
{
	plant lib/wda/graph/dot.c 'void planted(void) { wda_grid_close(NULL); }'
	check
}

test_an_upward_call_through_a_public_header_fails()
{
	plant lib/wda/offload/task.c 'void planted(void) { wda_grid_close(NULL); }'
	reports "lib/wda/offload/task.c: uses wda_grid_close of lib/wda/grid/grid.c, but the offload layer may not use the grid layer"
}

test_an_upward_include_fails()
{
	plant lib/wda/grid/args.c '#include "../../runtime/graph/channel.h"'
	reports "lib/wda/grid/args.c: includes lib/runtime/graph/channel.h, but the grid layer may not use the graph layer"
}

test_the_local_device_may_not_use_libwd()
{
	plant lib/wda/local/planted.c '#include "wd.h"' 'void planted(void) { wd_last_error(); }'
	reports "lib/wda/local/planted.c: uses wd_last_error of lib/wd/error.c, but the local layer may not use the libwd layer"
}

test_a_header_declares_only_its_own_layer()
{
	plant lib/wda/grid/grid.h 'bool wda_is_code(const void *address);'
	sources=("${sources[@]:1}")
	reports "lib/wda/grid/grid.h: declares wda_is_code, which lib/wda/offload/symbols.c defines"
}

test_a_layer_has_one_header()
{
	plant lib/wda/grid/args.c '#include "second.h"'
	touch lib/wda/grid/second.h
	fails 1 'the grid layer already has a header' check
}

test_a_source_outside_the_layers_fails()
{
	plant lib/wda/other/planted.c 'int planted;'
	reports "lib/wda/other/planted.c: is in no layer (add it to scripts/layers)"
}

tap_main
