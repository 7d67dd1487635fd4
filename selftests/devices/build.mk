# SPDX-License-Identifier: MIT

build/selftests/histogram build/selftests/histogram_sharing: \
	$(call objects,samples/histogram/adapter/*.c)

need/histogram-driver: build/histogram/$(TEST_FLAVOUR)/.built ;

build/selftests/model_protocol: build/lib/libwdmodel.so
build/selftests/model_protocol: private OWN_LIBS := -lwdmodel
