# SPDX-License-Identifier: MIT

build/selftests/histogram: $(call objects,samples/histogram/adapter/*.c)

build/selftests/model_protocol: build/lib/libwdmodel.so
build/selftests/model_protocol: private OWN_LIBS := -lwdmodel
