# make fuzz  runs each libFuzzer target for FUZZ_SECONDS under ASan and UBSan. It needs clang and its runtime.
# Besides crashes it flags runs that are slow or large for their budget; tests/fuzz/check.c has the limits.
# The corpus grows in $(FUZZ_BUILD)/corpus, and an input that fails is saved as $(FUZZ_BUILD)/NAME-crash-HASH.
FUZZ_SECONDS ?= 900
FUZZ_TARGETS ?= json onnx expression
FUZZ_BUILD ?= $(BUILD)/fuzz
FUZZ_SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ_BUILD)/objects/%.o,$(LIBRARY_SOURCES) tests/fuzz/check.c tests/support/filtering.c)

$(FUZZ_BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	clang $(COMPILE) -Itests -O1 -g $(FUZZ_SANITIZERS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(FUZZ_BUILD)/%_fuzz: $(FUZZ_BUILD)/objects/tests/fuzz/%_fuzz.o $(FUZZ_OBJECTS)
	@clang $(FUZZ_SANITIZERS) -fsanitize=fuzzer $^ $(LIBRARY_LIBS) -o $@

fuzz-seeds:
	python3 tests/fuzz/seeds.py $(FUZZ_BUILD)/corpus

fuzz-%: $(FUZZ_BUILD)/%_fuzz fuzz-seeds
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=60 -malloc_limit_mb=256 -max_len=16384 -dict=$(FUZZ_BUILD)/corpus/$*.dict \
	    -artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_FLAGS) $(FUZZ_BUILD)/corpus/$*

fuzz: $(addprefix fuzz-,$(FUZZ_TARGETS))

.PHONY: fuzz fuzz-seeds
.PRECIOUS: $(FUZZ_BUILD)/objects/%.o $(FUZZ_BUILD)/%_fuzz
-include $(FUZZ_OBJECTS:.o=.d)
