# Manual pages and completion, installation, the tarball and the Debian package.
PREFIX ?= /usr/local
# PRIVATE_LIB=1 keeps libtrace.so out of lib/, where a packet-capture library has the same name.
LIBRARY_FOLDER := lib$(if $(PRIVATE_LIB),/rankline)
MANUAL := PYTHONPATH=scripts $(PYTHON) -B -m manual
DIST := rankline-$(VERSION)
INSTALLER = DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' scripts/install

.PHONY: docs install uninstall dist deb
all: $(BUILD)/manual/rankline.1

$(BUILD)/manual/rankline.1: $(BUILD)/rankline $(wildcard scripts/manual/*.py) packaging/completion.bash
	@rm -rf $(@D)
	$(MANUAL) pages $< $(@D)

# Refreshes the tables in docs/ that are made from the source.
docs: $(BUILD)/rankline
	$(MANUAL) docs $< docs

install: all
	@$(INSTALLER) add $(LIBRARY_FOLDER) $(BUILD)

uninstall:
	@$(INSTALLER) remove $(LIBRARY_FOLDER)

dist:
	@mkdir -p $(BUILD)
	$(LIST_SOURCES) | tar -czf $(BUILD)/$(DIST).tar.gz --owner=0 --group=0 --numeric-owner \
		--transform 's,^,$(DIST)/,S' --files-from -

deb: dist
	rm -rf $(BUILD)/$(DIST)
	tar -xzf $(BUILD)/$(DIST).tar.gz -C $(BUILD)
	cd $(BUILD)/$(DIST) && env -u MAKEFLAGS -u BUILD dpkg-buildpackage --build=binary --no-sign
