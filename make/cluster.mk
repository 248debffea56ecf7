# Real jobs on three hosts made of namespaces, which needs root. The tests run in a network and a
# PID namespace of their own, so that they reach nothing outside and leave no process behind.
.PHONY: test-cluster
test-cluster:
	@test "$$(id -u)" = 0 || { echo 'make test-cluster makes namespaces, so it needs root' >&2; exit 1; }
	@$(DEPENDENCIES) command tracer test
	@$(MAKE) $(SUBMAKE_FLAGS) -s STRICT=1 all tools
	env -u MAKEFLAGS -u MAKELEVEL -u STRICT BUILD=$(BUILD) PYTHONPATH=test/system \
		unshare --net --pid --mount-proc --kill-child $(PYTHON) -B -m pytest -q test/cluster $(TESTS)
