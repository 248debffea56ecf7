# The commands that run under mpirun load one of these modules, so that rankline links no MPI.
$(OFFLINE_ARCHIVE): $(patsubst %.c,$(BUILD)/objects/%.o,$(filter-out team/module.c,$(wildcard team/*.c)))

TEAM_MODULES := $(MPI_NAMES:%=$(BUILD)/rankline.d/team-%.so)
all: $(TEAM_MODULES)

$(BUILD)/rankline.d/team-%.so: team/module.c team/module.h team/team.h base/failure.h $(PIC)/base/failure.o
	@mkdir -p $(@D)
	$(call mpi_cc,$*) $(PROJECT_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(PIC_FLAGS) $(LDFLAGS) \
		-shared -Wl,-z,defs $(filter %.c %.o,$^) -o $@
