# `make lint` checks every source file, and `make lint FILES='a.c b.py'` only those.
# Other parts may add to LINT_FLAGS, and generated headers as prerequisites of lint-c.
ifeq ($(origin FILES),command line)
LINT_FILES := $(sort $(wildcard $(FILES)) $(foreach file,$(FILES),$(if $(wildcard $(file)),,$(error there is no file $(file)))))
else
LINT_FILES = $(wildcard $(shell $(LIST_SOURCES)))
endif

LINT_C = $(filter %.c %.h %.cpp,$(LINT_FILES))
# The test programs misuse MPI on purpose, and each has compiler flags of its own.
LINT_TIDY = $(filter-out test/programs/%,$(filter %.c,$(LINT_FILES)))
LINT_PYTHON = $(filter %.py,$(LINT_FILES))
LINT_TYPED = $(filter-out test/%,$(LINT_PYTHON))
LINT_SHELL = $(shell grep -lsE '^.!/bin/(ba)?sh' /dev/null $(filter-out %.md %.py %.c %.tesh,$(LINT_FILES))) \
	$(filter %.bash,$(LINT_FILES))
LINT_FLAGS += $(PROJECT_FLAGS) $(WARNINGS) $(patsubst -I%,-isystem %,$(filter -I%,$(shell mpicc -show)))

.PHONY: lint lint-c lint-python lint-shell lint-page
lint:
	@$(DEPENDENCIES) command tracer lint
	@$(MAKE) $(SUBMAKE_FLAGS) -s -k lint-c lint-python lint-shell \
		$(if $(filter %.js,$(LINT_FILES)),lint-page)

lint-c: $(FUNCTION_LIST) $(COMMAND_LIST)
	@$(if $(LINT_C),clang-format --dry-run --Werror $(LINT_C))
	@echo $(LINT_TIDY) | xargs -r -n 8 -P $(JOBS) sh -c \
		'clang-tidy --quiet "$$@" -- $$TIDY_FLAGS -fno-caret-diagnostics' clang-tidy
lint-c: export TIDY_FLAGS = $(subst ',,$(LINT_FLAGS))

lint-python:
	@$(if $(LINT_PYTHON),$(PYTHON) -m flake8 $(LINT_PYTHON))
	@$(if $(LINT_TYPED),$(PYTHON) -m mypy --no-error-summary $(LINT_TYPED))

lint-shell:
	@echo $(LINT_SHELL) | xargs -r shellcheck
