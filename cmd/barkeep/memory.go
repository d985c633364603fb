package main

import (
	"os"
	"runtime/debug"
)

const gcPercent = 50

// collectSooner trades a little CPU for memory, unless GOGC is set. It is for the programs whose heap
// is mostly long-lived cached objects.
func collectSooner() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
