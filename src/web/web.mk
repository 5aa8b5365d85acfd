# The playground: our page, the examples, and the editor and layout libraries of these Debian packages.
WEB_PACKAGES := libjs-codemirror python3-xstatic-dagre
CODEMIRROR ?= /usr/share/javascript/codemirror
DAGRE ?= /usr/lib/python3/dist-packages/xstatic/pkg/dagre/data/dagre.js

# What the daemon links besides src/web/playground.c.
WEB_OBJECTS := $(BUILD)/web/assets.o

WEB_PAGE := $(wildcard $(foreach type,js css svg,src/web/page/*.$(type) src/web/page/*/*.$(type)))
WEB_EXAMPLES := $(sort $(wildcard examples/*.json examples/blocks/*.json examples/keras/*.json examples/*.onnx))
WEB_EDITOR := lib/codemirror.js lib/codemirror.css mode/javascript/javascript.js \
	addon/edit/matchbrackets.js addon/edit/closebrackets.js addon/hint/show-hint.js

# URL_PATH=FILE
WEB_ASSETS := /=src/web/page/index.html \
	$(foreach file,$(WEB_PAGE),/playground/$(file:src/web/page/%=%)=$(file)) \
	$(foreach file,$(WEB_EXAMPLES),/playground/$(file)=$(file)) \
	/playground/examples.txt=$(BUILD)/web/examples.txt \
	$(foreach file,$(WEB_EDITOR),/playground/lib/$(notdir $(file))=$(CODEMIRROR)/$(file)) \
	/playground/lib/dagre.js=$(DAGRE)
WEB_FILES := $(foreach asset,$(WEB_ASSETS),$(lastword $(subst =, ,$(asset))))

# The folders are prerequisites so that removing a file is noticed.
$(BUILD)/web/examples.txt: src/web/web.mk $(sort $(dir $(WEB_EXAMPLES)))
	@mkdir -p $(@D)
	@printf '%s\n' $(WEB_EXAMPLES:examples/%=%) >$@

$(BUILD)/web/assets.o: src/web/embed.sh src/web/web.mk src/web/playground.h $(WEB_FILES)
	@sh src/web/embed.sh $(WEB_ASSETS) >$(@:.o=.c)
	$(CC) -Isrc $(CFLAGS) -fno-lto -c $(@:.o=.c) -o $@
