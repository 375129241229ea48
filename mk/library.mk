# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0

SYMBOL_MAP := user/verbs/libsuet.map

all: $(BUILD)/libsuet.so $(BUILD)/libsuet.a

# Never unloaded, since a context's thread may still be running its code.
$(BUILD)/libsuet.so.$(ABI): $(LIB_OBJECTS) $(SYMBOL_MAP)
	$(call say,LINK) $(CC) -shared $(ALL_LDFLAGS) -Wl,-soname,$(@F),--no-undefined,-z,nodelete \
		-Wl,--version-script=$(SYMBOL_MAP),--no-undefined-version $(LIB_OBJECTS) $(LIB_LIBS) -o $@

$(BUILD)/libsuet.so: $(BUILD)/libsuet.so.$(ABI)
	@ln -sf $(<F) $@

# One object with only suet_ names global, so that ours cannot clash with a program's.
$(BUILD)/obj/libsuet.o: $(LIB_OBJECTS)
	$(call say,LINK) $(LD) -r $^ -o $@ && $(OBJCOPY) -w --keep-global-symbol='suet_*' $@

$(BUILD)/libsuet.a: $(BUILD)/obj/libsuet.o
	$(call say,AR) rm -f $@ && $(AR) rcs $@ $^

# Tests of the layers link against this, where every name is visible.
$(BUILD)/obj/internal.a: $(LIB_OBJECTS)
	$(call say,AR) rm -f $@ && $(AR) rcs $@ $^
