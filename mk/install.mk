# The library has objects of its own: they can go into a shared object, and hold no compiler's private code.
$(BUILD)/library/%.o: %.c
	$(call compile,-fPIC -fno-semantic-interposition -fno-lto)

# One object, in which every symbol but the public ones is local, so that none can clash with a program's.
$(BUILD)/libshaped.a: $(LIBRARY_SOURCES:%.c=$(BUILD)/library/%.o)
	@echo link $@
	@$(LD) -r $^ -o $(BUILD)/library/shaped.o
	$(OBJCOPY) --wildcard --keep-global-symbol='shaped_*' $(BUILD)/library/shaped.o
	rm -f $@ && $(AR) rcs $@ $(BUILD)/library/shaped.o

install: $(BUILD)/shaped $(BUILD)/libshaped.a
	install -D -m 755 $(BUILD)/shaped '$(DESTDIR)$(PREFIX)/bin/shaped'
	install -D -m 644 $(BUILD)/libshaped.a '$(DESTDIR)$(PREFIX)/lib/libshaped.a'
	install -D -m 644 include/shaped/shaped.h '$(DESTDIR)$(PREFIX)/include/shaped/shaped.h'
	printf '%s\n' "prefix=$$(realpath -ms '$(PREFIX)')" '' 'Name: shaped' \
		'Description: Shape inference for op graphs and trees of layers' 'Version: $(VERSION)' \
		'Cflags: -I$${prefix}/include' 'Libs: -L$${prefix}/lib -lshaped $(LIBRARY_LIBS) -pthread' > $(BUILD)/shaped.pc
	install -D -m 644 $(BUILD)/shaped.pc '$(DESTDIR)$(PREFIX)/lib/pkgconfig/shaped.pc'

.PHONY: install
-include $(LIBRARY_SOURCES:%.c=$(BUILD)/library/%.d)
