package cmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// keepHeapTight sets how much garbage may build up between collections. Go's default, as much
// as is live, would double a large tree's memory and collect a small one's far too often.
func keepHeapTight() {
	if os.Getenv("GOGC") == "" {
		retuneCollector(struct{}{})
	}
}

// retuneCollector runs after each collection.
func retuneCollector(struct{}) {
	const (
		leastGarbage = 32 << 20
		leastPercent = 20
		smallestHeap = 4 << 20 // that Go reckons with
	)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(leastPercent, int(100*leastGarbage/max(live[0].Value.Uint64(), smallestHeap))))
	runtime.AddCleanup(new(*byte), retuneCollector, struct{}{})
}
