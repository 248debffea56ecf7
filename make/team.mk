# The commands that run under mpirun load one of these modules, so that rankline links no MPI.
$(OFFLINE_ARCHIVE): $(BUILD)/objects/team/team.o
