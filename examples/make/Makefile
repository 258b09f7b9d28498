# Optimizes each .s file in this folder, assembles it, and links all into build/kernels.co.
ASM_OPT       ?= rocm-asm-opt
ASM_OPT_FLAGS ?= -O2
CLANG         ?= clang-22
LLD           ?= ld.lld-22
MCPU          ?= gfx942

OPTIMIZED := $(addprefix build/,$(wildcard *.s))

build/kernels.co: $(OPTIMIZED:.s=.o)
	$(LLD) -shared $^ -o $@

build/%.o: build/%.s
	$(CLANG) -cc1as -triple amdgcn-amd-amdhsa -target-cpu $(MCPU) -I. -filetype obj $< -o $@

# The added step. -MD lists the included files in build/%.d.
$(OPTIMIZED): build/%.s: %.s | build
	$(ASM_OPT) $(ASM_OPT_FLAGS) --mcpu=$(MCPU) -I. -MD -MP $< -o $@

build:
	mkdir -p $@

.PHONY: clean
clean:
	rm -rf build

-include $(OPTIMIZED:.s=.d)
