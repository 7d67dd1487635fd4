# SPDX-License-Identifier: MIT

$(BUILD)/selftests/histogram $(BUILD)/selftests/histogram_sharing: \
	$(call objects,samples/histogram/adapter/*.c)

need/histogram-driver: $(BUILD)/histogram/$(TEST_FLAVOUR)/.built ;

$(BUILD)/selftests/model_protocol: $(BUILD)/lib/libwdmodel.so
$(BUILD)/selftests/model_protocol: private OWN_LIBS := -lwdmodel
