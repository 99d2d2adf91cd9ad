# Short names for the scripts, which also work without make.
PREFIX ?= /usr/local

.PHONY: build install test lint bench

build test lint bench:
	scripts/$@

install: bin/jail
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/jail "$(DESTDIR)$(PREFIX)/bin/jail"
	ln -sf jail "$(DESTDIR)$(PREFIX)/bin/jail-bash"

bin/jail:
	scripts/build
