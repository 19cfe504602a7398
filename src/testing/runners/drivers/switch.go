// Added to each file that has switches. Its names must not meet the package's own.
// A switch that is on counts towards a limit on loops. With none on, each records the test binary that reads it.

package drivers

import (
	firedrillFmt "fmt"
	firedrillOs "os"
	firedrillPath "path/filepath"
	firedrillRegexp "regexp"
	firedrillDebug "runtime/debug"
	firedrillStrings "strings"
	firedrillSync "sync"
	firedrillAtomic "sync/atomic"
	firedrillTime "time"
)

const firedrillFolder = "FOLDER"

var (
	firedrillOn, firedrillLimit = firedrillSetting()
	firedrillStart              = firedrillTime.Now()
	firedrillReads              = new(int64)
	firedrillRecorded           firedrillSync.Map
)

// firedrillSetting gives the switch that is on, or -1, and how many reads make a loop endless.
func firedrillSetting() (on int, limit int64) {
	on = -1
	if file, err := firedrillOs.Open(firedrillFolder + "/on"); err == nil {
		defer file.Close()
		_, _ = firedrillFmt.Fscan(file, &on, &limit)
	}
	return on, limit
}

// firedrillCommands gives this program, which go test deletes once it has run, and the ways to run it again.
// Its tests are run in their order, unless those before this one take long.
func firedrillCommands() (program string, ways []string) {
	program, _ = firedrillOs.Executable()
	arguments := firedrillStrings.Join(firedrillArguments, "\x1f")
	kept := firedrillFolder + "/kept/" + firedrillPath.Base(firedrillPath.Dir(program))
	if err := firedrillOs.Link(program, kept); (err != nil && !firedrillOs.IsExist(err)) ||
		!firedrillStrings.Contains(arguments, "-test.paniconexit0") {
		return program, []string{""}
	}
	environment := firedrillFolder + "/environments/" + firedrillPath.Base(kept)
	if file, err := firedrillOs.OpenFile(environment, firedrillOs.O_CREATE|firedrillOs.O_EXCL|firedrillOs.O_WRONLY, 0600); err == nil {
		defer file.Close()
		_, _ = file.WriteString(firedrillStrings.Join(firedrillVariables, "\x00"))
	}
	test := firedrillRegexp.MustCompile(`\.(Test\w+)[.(].*\n.*\ntesting\.tRunner`).FindSubmatch(firedrillDebug.Stack())
	if test != nil && firedrillTime.Since(firedrillStart) > firedrillTime.Second/2 {
		ways = append(ways, arguments+"\x1f-test.run=^"+string(test[1])+"$")
	}
	return kept, append(ways, arguments)
}

// A test may move to another folder, or change its arguments and variables.
var (
	firedrillHome, _   = firedrillOs.Getwd()
	firedrillArguments = firedrillOs.Args[1:]
	firedrillVariables = firedrillOs.Environ()
)

func firedrillRecord(site int) {
	count, isKnown := firedrillRecorded.Load(site)
	if !isKnown {
		count, _ = firedrillRecorded.LoadOrStore(site, new(int64))
	}
	reads := firedrillAtomic.AddInt64(count.(*int64), 1)
	if reads > 1 && (reads < 4096 || reads&(reads-1) != 0) {
		return
	}
	log, err := firedrillOs.OpenFile(firedrillFolder+"/log", firedrillOs.O_APPEND|firedrillOs.O_CREATE|firedrillOs.O_WRONLY, 0600)
	if err != nil {
		return
	}
	defer log.Close()
	program, ways := firedrillCommands()
	for _, way := range ways {
		_, _ = firedrillFmt.Fprintf(log, "%d\t%d\t%s\t%s\t%s\n", site, reads, program, firedrillHome, way)
	}
}

func firedrillIsOn(site int) bool {
	if firedrillOn < 0 {
		firedrillRecord(site)
	} else if firedrillOn == site && firedrillAtomic.AddInt64(firedrillReads, 1) > firedrillLimit {
		_, _ = firedrillOs.Create(firedrillFolder + "/endless")
		firedrillOs.Exit(1)
	}
	return firedrillOn == site
}
