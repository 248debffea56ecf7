# `make` builds build/libtrace.so and build/rankline. Each file in make/ holds one part of the build.
BUILD ?= build
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
CFLAGS ?= -O2 -g
VERSION := $(shell cat VERSION)
JOBS ?= $(shell nproc)

# STRICT=1 turns warnings into errors. The tests set it; a user's build must survive a new compiler.
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	$(if $(STRICT),-Werror)
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -DRANKLINE_VERSION='"$(VERSION)"' -I. -Iinclude \
	-I$(BUILD)/generated
COMPILE = $(CC) $(PROJECT_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean
all:

WRAPGEN := PYTHONPATH=scripts $(PYTHON) -B -m wrapgen
WRAPGEN_INPUTS := wrappers/functions.txt $(wildcard scripts/wrapgen/*.py)
FUNCTION_LIST := $(BUILD)/generated/function_list.h

$(FUNCTION_LIST): wrappers/functions.txt scripts/wrapgen/table.py scripts/wrapgen/catalogue.py
	@mkdir -p $(@D)
	$(WRAPGEN) list wrappers/functions.txt $@

include make/offline.mk
include $(filter-out make/offline.mk,$(sort $(wildcard make/*.mk)))

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
