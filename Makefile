GOLANGCI_LINT ?= golangci-lint
BENCH ?= .
FIRST ?= 0
PERCENT ?= 100
SCENARIOS ?= 100000
VERSION ?= $(shell git describe --tags --always --dirty)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: build dist profile property test lint conformance karpenter-days validate bench microbench results

build:
	go build -o bin/ksim ./cmd/ksim

# go vet is left to make lint, since it would analyse every dependency first. Less garbage collection saves a little more.
test:
	GOGC=400 go test -vet=off ./...

# Runs the long tests, which are in files with the build tag "property". Then it runs the random scenarios
# of seeds FIRST to FIRST + SCENARIOS - 1, on one core, and shrinks any that fail. Last come a twentieth as many overloaded ones.
property:
	GOGC=400 .ci/tagged property -vet=off -count=1
	GOGC=400 go test -tags property -vet=off -count=1 -timeout 0 -v -run '^TestEveryRunKeepsTheRules$$' ./sim \
		-first $(FIRST) -scenarios $(SCENARIOS)
	GOGC=400 go test -tags property -vet=off -count=1 -timeout 0 -v -run '^TestCohortsChangeNothing$$' ./sim \
		-first $(FIRST) -overloads $$(($(SCENARIOS) / 20))

# Fills dist/ with a static archive for each of TARGETS, and their checksums.
dist:
	.ci/dist '$(VERSION)' $(TARGETS)

# Rewrites the profile with which make dist compiles. One that is out of date only makes the archives slower. Needs ../shared.
# The last step replaces the full path of the test's binary in it.
profile:
	mkdir -p bin
	KSIM_SHARED=$(CURDIR)/../shared go test -trimpath -tags shared ./sim -run '^$$' -benchtime 1x \
		-bench 'Scenarios/^(plain|mixed|spread|jobs-with-disks|overloaded|gang-queue|autoscaled)$$' \
		-o bin/sim.test -cpuprofile bin/cpu.out
	go tool pprof -proto -symbolize none -output cmd/ksim/dist.pgo bin/sim.test bin/cpu.out

lint:
	"$(GOLANGCI_LINT)" run ./...

# Compares ksim with the real scheduler, controllers, Karpenter and Kueue. The first build takes about 13 CPU-minutes.
# The controllers, Karpenter and Kueue get PERCENT of their cases. Karpenter runs over time only if KSIM_SHARED is set.
conformance:
	cd conformance && GOGC=400 KSIM_CONFORMANCE_PERCENT=$(PERCENT) go test -count=1 -timeout 30m ./...
	cd conformance/kueue && GOGC=400 go test -count=1 -timeout 30m . -percent $(PERCENT)

# Runs Karpenter through each whole day of KSIM_SHARED three times, and rewrites the recorded bills. It takes about 27 CPU-minutes.
karpenter-days:
	cd conformance && go test -count=1 -timeout 0 -v ./karpenter -run Days -length 6h -repeats 3 -tolerance 0.05 -record

# Rewrites the benchmark, redraws the figures of the README and the guides, then runs the commands that docs/reference/legacy.md shows and keeps its plots.
# The notebook and the figures of real traces need micromamba and ../shared.
results: build
	bin/ksim run burst
	cp results/burst/plots/bottleneck.png results/burst-bottleneck.png
	go -C scenarios/benchmark run . > results/binpack-vs-spreadout.md
	mv results/binpack-vs-spreadout.md docs/guides/
	bin/ksim run rolling-upgrade
	cp results/rolling-upgrade/plots/availability.png results/rolling-upgrade-availability.png
	sed -n 's|^ksim |bin/ksim |p' docs/reference/legacy.md | sh -e
	sed -n 's|^!.*(\.\./\.\./results/\(.*\)-\([a-z]*\)\.png)$$|cp results/\1/plots/\2.png results/\1-\2.png|p' docs/reference/legacy.md | sh -e
	mkdir -p results/openb
	cp -f ../shared/data/openb/openb_node_list_gpu_node.csv ../shared/data/openb/openb_pod_list_default.csv results/openb
	sed -n '/^\[traces.alibaba\]/,/^ties/p' docs/reference/fidelity.md > results/openb/openb.toml
	bin/ksim compare results/openb/openb.toml --out results/openb/out \
		--vary scheduler.strategy=random,dotprod,gpu-clustering,gpu-packing,bestfit,fgd
	cp results/openb/out/plots/fill.png results/openb-fill.png
	.ci/notebook --update

# Times kube-scheduler and ksim in one run, for some minutes. Needs ../shared and a quiet machine.
bench: build
	go -C conformance run ./bench $(BENCH_FLAGS)

# Go's benchmarks of single parts, one package at a time so that they do not compete for cores.
microbench:
	go test -run '^$$' -bench '$(BENCH)' -benchmem -p 1 ./...

# Compares ksim with a real control plane, for some minutes. Needs micromamba and a quiet machine.
validate:
	conformance/validate/run $(VALIDATE_FLAGS)
