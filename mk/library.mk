# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0

SYMBOL_MAP := user/verbs/libsuet.map

# A message passes through many small functions in several layers, so gcc optimises them as one
# object. LTO= builds faster.
LTO ?= $(if $(SANITIZE),,$(shell $(CC) -dumpspecs 2>/dev/null | \
	grep -q lto && echo -flto=auto))
LIBRARY := $(if $(LTO),$(BUILD)/obj/whole.o,$(LIB_OBJECTS))

all: $(BUILD)/libsuet.so $(BUILD)/libsuet.a

$(LIB_OBJECTS): TUNING += $(LTO)

$(BUILD)/obj/whole.o: $(LIB_OBJECTS)
	$(call say,LTO) $(CC) $(ALL_CFLAGS) $(LTO) -r -nostdlib -flinker-output=nolto-rel $^ -o $@

# Never unloaded, since a context's thread may still be running its code.
$(BUILD)/libsuet.so.$(ABI): $(LIBRARY) $(SYMBOL_MAP)
	$(call say,LINK) $(CC) -shared $(ALL_LDFLAGS) -Wl,-soname,$(@F),--no-undefined,-z,nodelete \
		-Wl,--version-script=$(SYMBOL_MAP),--no-undefined-version $(LIBRARY) $(LIB_LIBS) -o $@

$(BUILD)/libsuet.so: $(BUILD)/libsuet.so.$(ABI)
	@ln -sf $(<F) $@

# One object with only suet_ names global, so that ours cannot clash with a program's.
$(BUILD)/obj/libsuet.o: $(LIBRARY)
	$(call say,LINK) $(LD) -r $^ -o $@ && $(OBJCOPY) -w --keep-global-symbol='suet_*' $@

$(BUILD)/libsuet.a: $(BUILD)/obj/libsuet.o
	$(call say,AR) rm -f $@ && $(AR) rcs $@ $^

# Tests of the layers link against this, where every name is visible.
$(BUILD)/obj/internal.a: $(LIBRARY)
	$(call say,AR) rm -f $@ && $(AR) rcs $@ $^
