# SPDX-License-Identifier: MIT
#
# Builds against an installed WarpDrive, which pkg-config must find.
# wd-vm builds model/ itself.

ifneq ($(shell pkg-config --exists warpdrive && echo found),found)
$(error pkg-config cannot find warpdrive: install it, or set PKG_CONFIG_PATH)
endif

warpdrive = $(shell pkg-config --variable=$(1) warpdrive)

KDIR ?= $(call warpdrive,guest_kdir)
SYMVERS ?= $(call warpdrive,guest_symvers)
CFLAGS ?= -O2 -g -Wall

all: driver/histogram.ko histogram-test histogram-check.so histogram-verilog

driver/histogram.ko: driver/histogram.c driver/Kbuild registers.h
	$(MAKE) -C $(KDIR) M=$(CURDIR)/driver KBUILD_EXTRA_SYMBOLS=$(SYMVERS) \
		KCPPFLAGS=-I$(call warpdrive,driver_includedir)

histogram-test: test/histogram.c adapter/histogram.c adapter/histogram.h registers.h
	$(CC) $(CFLAGS) $(filter %.c,$^) $(shell pkg-config --cflags --libs libwarpdrive) -o $@

# Verilator's own library is not worth optimising, and would take longest.
histogram-verilog: verilog/histogram.v verilog/job_queue.v verilog/worker.v verilog/bench.cpp registers.h
	verilator -Wall --cc --exe --Mdir verilated -o ../$@ $(abspath $(filter verilog/%,$^)) \
		-CFLAGS '$(shell pkg-config --cflags libwdmodel) -Wall' \
		-LDFLAGS '$(shell pkg-config --libs libwdmodel)'
	$(MAKE) -C verilated -f Vhistogram.mk OPT_FAST=-O1 OPT_GLOBAL=-O0

clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR)/driver clean
	rm -rf histogram-test histogram-check.so histogram-verilog verilated

-include check/check.mk

.PHONY: all clean
